# An operator starts a pod from an image that only its argument names. A bundle without that image is
# not called ready, and the pod does not start; with a plain bundle it does.
. ./common.sh

worker_cannot_pull() {
  [[ $(kubectl get pod worker --no-headers 2>/dev/null) =~ ErrImagePull|ImagePullBackOff ]]
}

say "the control: only the images that pods name"
expect 0 imgprep load no-cover.tar
grep -q '^not proved' out
grep -q 'quay.io/lab/worker:1' out

init_cluster
kubectl apply -f operator.yaml
await 900 worker_cannot_pull
kubectl get pods

say "the proof: a plain bundle"
expect 0 imgprep load
grep -q '^ready' out
kubectl delete pod worker
await 600 pods_ready default 2
kubectl get pods
[[ $(kubectl get pod worker -o 'jsonpath={.status.containerStatuses[0].image}') == quay.io/lab/worker:1 ]]
expect 0 imgprep check --bundle bundle.tar
