# Sourced by each job, inside the guest.
set -euo pipefail
trap 'code=$?; ((code == 0)) || explain; echo $code >/job/status' EXIT
export PATH=/job/bin:$PATH KUBECONFIG=/etc/kubernetes/admin.conf HOME=/root

say() { echo "[$(cut -d. -f1 /proc/uptime) s] $*"; }

explain() {
  set +e
  journalctl -u kubelet -u kubelet-alone -u containerd -n 20 -o cat --no-pager | cut -c1-400
  [[ -f $KUBECONFIG ]] && kubectl get pods -A --request-timeout 30s && kubectl get events -A | tail -20 | cut -c1-400
  tail -n 8 /var/log/pods/*/*/*.log | cut -c1-300
}

await() { # await SECONDS COMMAND...
  local end=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < end)) || { say "gave up on: ${*:2}" && return 1; }
    sleep 5
  done
}

expect() { # expect CODE COMMAND...; the output stays in the file out
  local code=0
  echo "\$ ${*:2}"
  "${@:2}" >out 2>&1 || code=$?
  cat out
  say "exit $code"
  ((code == $1))
}

# An interface and a default route that lead nowhere.
modprobe br_netfilter
sysctl -qw net.ipv4.ip_forward=1
ip link add eth0 type veth peer name nowhere
ip addr add 192.0.2.10/24 dev eth0
ip link set eth0 up && ip link set nowhere up
ip route add default via 192.0.2.1
say booted
