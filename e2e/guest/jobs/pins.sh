# On containerd 2, with a kubelet of its own: a pod that names its image by the index digest starts,
# and the kubelet's garbage collection takes an unpinned image, as imgprep said it would, and leaves
# the pinned ones.
. ./common.sh

list_unpinned() {
  ctr -n k8s.io images ls -q name==quay.io/lab/unpinned:1
}

# A ctr that fails must not pass for an empty list.
unpinned_is_gone() {
  list_unpinned >out && [[ ! -s out ]]
}

# The pod has two tasks: its sandbox and its container.
pod_runs() {
  [[ $(ctr -n k8s.io tasks ls | grep -c RUNNING) == 2 ]]
}

systemctl stop containerd
cp containerd2/* /usr/bin/
systemctl start containerd

expect 0 imgprep load
if grep -q 'honour pins' out; then
  exit 1
fi

ctr -n k8s.io images import unpinned.tar >/dev/null
[[ -n $(list_unpinned) ]]

mkdir -p /etc/kubernetes/manifests
cat >/etc/kubernetes/manifests/by-digest.yaml <<END
apiVersion: v1
kind: Pod
metadata: {name: by-digest}
spec:
  hostNetwork: true
  containers:
  - {name: main, image: "quay.io/lab/agent@$(cat index-digest)"}
END

# With these thresholds, the kubelet deletes every image that it may.
mkdir -p /var/lib/kubelet
cat >/var/lib/kubelet/config.yaml <<'END'
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: systemd
staticPodPath: /etc/kubernetes/manifests
imageMinimumGCAge: 1s
imageGCHighThresholdPercent: 1
imageGCLowThresholdPercent: 0
END

expect 1 imgprep check --k8s v1.34.3 --image quay.io/lab/unpinned:1
grep -q 'error.image-gc.*: quay.io/lab/unpinned:1$' out

systemd-run -q -u kubelet-alone kubelet --config /var/lib/kubelet/config.yaml
await 300 pod_runs
say "the pod runs: $(ctr -n k8s.io containers ls | grep -o 'quay.io/lab/agent[^ ]*')"

await 700 unpinned_is_gone
sleep 20 # The same collection may go on to other images.
say "the kubelet has collected the unpinned image; these stay:"
ctr -n k8s.io images ls -q | grep -v sha256:
expect 0 imgprep check --strict --bundle bundle.tar
