# On CRI-O with no podman: `kubeadm init` from a plain bundle, a pod that names its image by the index
# digest, and a cluster in which a strict check finds nothing.
. ./common.sh
. ./crio-install.sh

expect 1 imgprep preflight kubeadm.yaml
expect 0 imgprep load
expect 0 imgprep preflight kubeadm.yaml

init_cluster

cat >by-digest.yaml <<END
apiVersion: v1
kind: Pod
metadata: {name: by-digest}
spec:
  nodeName: node1
  containers:
  - {name: main, image: "quay.io/lab/agent@$(cat index-digest)"}
END

# The pod is refused until its namespace has a service account.
await 200 kubectl apply -f by-digest.yaml
await 300 pods_ready default 1

# Four static pods, kube-proxy, and two of CoreDNS.
await 300 pods_ready kube-system 7
kubectl get pods -A

expect 0 imgprep check --cluster --strict --bundle bundle.tar
expect 0 imgprep check --strict --bundle bundle.tar

say "a load into the running node, which reloads CRI-O under its pods"
container_ids() {
  kubectl get pods -A -o 'jsonpath={..containerID}'
}
before=$(container_ids)
expect 0 imgprep load next.tar
grep -q '^added  *quay.io/lab/agent:2' out
expect 0 imgprep prune bundle.tar
grep -q '^removed  *quay.io/lab/agent:2' out
pods_ready kube-system 7
[[ $(container_ids) == "$before" ]]
