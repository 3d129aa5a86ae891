# On a node with containerd and nothing of Kubernetes or imgprep: the guide's recipes, from one signed bundle.
. ./common.sh

rm -rf bin/imgprep kubeadm.yaml /usr/local/bin/* /etc/systemd/system/kubelet.service
systemctl daemon-reload
expect 1 bash -c 'command -v imgprep || command -v kubeadm || command -v kubelet || command -v kubectl'

say "a bundle whose imgprep was changed"
mkdir forged
cp id_ed25519.pub forged/
mv forged.tar forged/bundle.tar
(cd forged && expect 1 bash ../trust.sh)
[[ ! -e /usr/local/bin/imgprep ]]

say "the signed bundle"
expect 0 bash -e trust.sh
expect 1 imgprep preflight
grep -q 'install files/bin/amd64/kubeadm' out
expect 0 bash -e install.sh

# Four static pods, kube-proxy, and two of CoreDNS.
await 600 pods_ready kube-system 7
kubectl get pods -A
expect 0 imgprep check --bundle bundle.tar
expect 0 imgprep check --cluster --on-demand --all-namespaces --strict --bundle bundle.tar
