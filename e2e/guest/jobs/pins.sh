# On containerd 2, with a kubelet of its own: a pod that names its image by the index digest starts,
# and the kubelet's garbage collection takes an unpinned image and leaves the pinned ones.
. ./common.sh
systemctl stop containerd
cp containerd2/* /usr/bin/
systemctl start containerd

expect 0 imgprep load
if grep -q 'honour pins' out; then exit 1; fi
ctr -n k8s.io images import loose.tar >/dev/null
loose() { ctr -n k8s.io images ls -q name==quay.io/lab/loose:1; }
[[ -n $(loose) ]]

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
cat >kubelet.yaml <<'END'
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
systemd-run -q -u kubelet-alone kubelet --config /job/kubelet.yaml
runs() { [[ $(ctr -n k8s.io tasks ls | grep -c RUNNING) == 2 ]]; }
await 300 runs
say "the pod runs: $(ctr -n k8s.io containers ls | grep -o 'quay.io/lab/agent[^ ]*')"

collected() { loose >out && [[ ! -s out ]]; }
await 700 collected
sleep 20
say "the kubelet has collected the unpinned image; these stay:"
ctr -n k8s.io images ls -q | grep -v sha256:
expect 0 imgprep check --strict --bundle bundle.tar
