# Sourced by a job after common.sh. Makes the guest a node as CRI-O's packages do: with no podman, and
# no other runtime.
systemctl stop containerd
rm -rf /usr/bin/podman* /run/containerd
if command -v podman; then
  exit 1
fi

# CRI-O looks up a registry's name for each pull. This name server refuses at once.
echo 'nameserver 192.0.2.10' >/etc/resolv.conf

mkdir -p /etc/crio/crio.conf.d
cat >/etc/crio/crio.conf.d/10-crio.conf <<'END'
[crio]
storage_driver = "overlay"
[crio.runtime]
default_runtime = "runc"
pinns_path = "/job/bin/pinns"
[crio.runtime.runtimes.runc]
runtime_path = "/usr/sbin/runc"
monitor_path = "/usr/bin/conmon"
[crio.network]
plugin_dirs = ["/usr/lib/cni"]
END

cat >/etc/systemd/system/crio.service <<'END'
[Unit]
StartLimitIntervalSec=0
[Service]
Type=notify
ExecStart=/job/bin/crio
END

if ! systemctl start crio; then
  journalctl -u crio -n 20 -o cat --no-pager | cut -c1-400
  exit 1
fi
say "CRI-O runs"
