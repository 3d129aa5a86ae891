# Sourced by each job, inside the guest.
set -euo pipefail
export PATH=/job/bin:$PATH KUBECONFIG=/etc/kubernetes/admin.conf HOME=/root

# say TEXT prints a line with the seconds since boot.
say() {
  echo "[$(cut -d. -f1 /proc/uptime) s] $*"
}

# await SECONDS COMMAND... runs a command until it succeeds.
await() {
  local deadline=$((SECONDS + $1))
  shift

  until "$@"; do
    if ((SECONDS >= deadline)); then
      say "gave up on: $*"
      return 1
    fi
    sleep 2
  done
}

# expect CODE COMMAND... requires an exit code. The output stays in the file out.
expect() {
  local want=$1 code=0
  shift

  echo "\$ $*"
  "$@" >out 2>&1 || code=$?
  cat out
  say "exit $code"
  ((code == want))
}

# pods_ready NAMESPACE COUNT
pods_ready() {
  [[ $(kubectl get pods -n "$1" --no-headers 2>/dev/null | grep -cE ' ([0-9]+)/\1 +Running') == "$2" ]]
}

init_cluster() {
  if ! kubeadm init --config kubeadm.yaml >init.log 2>&1; then
    cat init.log
    exit 1
  fi
  say "kubeadm init: exit 0"
}

show_logs() {
  set +e
  journalctl -u kubelet -u kubelet-alone -u containerd -u crio -n 20 -o cat --no-pager | cut -c1-400
  if [[ -f $KUBECONFIG ]] && kubectl get pods -A --request-timeout 30s; then
    kubectl get events -A | tail -20 | cut -c1-400
  fi
  tail -n 8 /var/log/pods/*/*/*.log | cut -c1-300
}

# finish leaves the exit code where the guest's job.service reads it.
finish() {
  local code=$?
  if ((code != 0)); then
    show_logs
  fi
  echo "$code" >/job/status
}
trap finish EXIT

# kubeadm's preflight checks want these.
modprobe br_netfilter
sysctl -qw net.ipv4.ip_forward=1

# An interface and a default route that lead nowhere.
ip link add eth0 type veth peer name nowhere
ip addr add 192.0.2.10/24 dev eth0
ip link set eth0 up
ip link set nowhere up
ip route add default via 192.0.2.1

say booted
