# On Debian's containerd: kubeadm's own list is not enough, a plain bundle is, and a DaemonSet then
# brings a further image from `imgprep serve`.
. ./common.sh

node_lists_agent() {
  [[ $(kubectl get nodes -o json) == *quay.io/lab/agent* ]]
}

say "the control: exactly what kubeadm lists"
ctr -n k8s.io images import kubeadm-list.tar >/dev/null
diff <(kubeadm config images list --kubernetes-version v1.34.3 | sort) \
  <(ctr -n k8s.io images ls -q | grep -v ^sha256: | sort)
expect 1 imgprep check --k8s v1.34.3
grep -q 'registry.k8s.io/pause:3.6 is missing' out

kubeadm init --config kubeadm.yaml >control.log 2>&1 &
kubeadm_pid=$!
await 400 journalctl -u kubelet -o cat -n 1 --grep 'failed to get sandbox image .*pause:3.6' >sandbox.log
[[ -z $(ctr -n k8s.io tasks ls -q) ]]
say "no pod starts: $(tr -d '\\' <sandbox.log | grep -o 'failed to get sandbox image "[^"]*"' | tail -1)"

kill "$kubeadm_pid"
systemctl stop kubelet containerd
rm -rf /etc/kubernetes /var/lib/{kubelet,etcd,containerd}
systemctl start containerd

say "the proof: an empty runtime, and a plain bundle"
expect 1 imgprep preflight kubeadm.yaml
expect 0 imgprep load
expect 0 imgprep preflight kubeadm.yaml

init_cluster

# Four static pods, kube-proxy, and two of CoreDNS.
await 600 pods_ready kube-system 7
kubectl get pods -A
expect 0 imgprep check --k8s v1.34.3
expect 0 imgprep check --bundle bundle.tar
grep -q '^ok: ' out

say "a new image for the running cluster"
expect 1 imgprep check --cluster --bundle next.tar

imgprep serve next.tar >serve.log 2>&1 &
await 120 grep -q serving serve.log
for host in registry.k8s.io quay.io; do
  mkdir -p "/etc/containerd/certs.d/$host"
  grep -A2 "certs.d/$host/hosts.toml" serve.log >"/etc/containerd/certs.d/$host/hosts.toml"
done

kubectl label namespace default pod-security.kubernetes.io/enforce=restricted
imgprep daemonset next.tar | kubectl apply -f -
await 600 pods_ready default 1
kubectl get pods

await 120 node_lists_agent
expect 0 imgprep check --cluster --bundle next.tar

say "a project from the running cluster"
mkdir project
cd project
expect 0 imgprep init --cluster
cat imgprep.yaml
grep -A1 'image: quay.io/lab/agent:2' imgprep.yaml | grep -q 'digest: sha256:'
expect 1 grep kube-apiserver imgprep.yaml
expect 0 imgprep check --cluster --on-demand --all-namespaces --strict
