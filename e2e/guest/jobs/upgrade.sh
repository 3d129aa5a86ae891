# A cluster of the previous minor is upgraded from a delta, by the guide's recipe.
. ./common.sh

node_images() {
  ctr -n k8s.io images ls -q | sort
}

pod_images() {
  kubectl get pods -A -o jsonpath='{range ..containerStatuses[*]}{.image}{"\n"}{end}' | sort -u
}

# runs VERSION IMAGES requires that version of the API server and the kubelet, and pods of just the images in that file.
runs() {
  # Four static pods, kube-proxy, and two of CoreDNS.
  await 900 pods_ready kube-system 7
  kubectl get nodes,pods -A

  expect 0 kubectl get --raw /version
  grep -q "\"gitVersion\": \"$1\"" out
  [[ $(kubectl get node node1 -o jsonpath='{.status.nodeInfo.kubeletVersion}') == "$1" ]]
  diff <(grep -v /pause: "$2" | sort) <(pod_images)
}

say "no network: every interface is virtual"
[[ -z $(find /sys/class/net -type l ! -lname '*/virtual/*') ]]
ip -brief link

say "the first install"
mv /usr/local/bin/kube{adm,let} .
mv previous/* /usr/local/bin/
expect 0 imgprep load
rm bundle.tar
init_cluster
runs v1.33.4 old-images

say "the guide's recipe"
timeout 2400 bash -ex recipe.sh 2>&1 | tee recipe.log
say "upgraded"

# These are the images as the recipe left them.
node_images | tee images-left
sort old-images | comm -23 - <(sort new-images) >retired
grep -q kube-apiserver retired
expect 1 grep -Fxf retired images-left
[[ -z $(sort new-images | comm -23 - images-left) ]]
grep -q '^ok: ' recipe.log

runs v1.34.3 new-images

say "no pod tried to pull an image, not even that of kubeadm's trial Job"
kubectl get events -A >events
grep upgrade-health-check events
expect 1 grep -E 'Pulling|ErrImage' events

expect 0 imgprep status
grep -q v1.34.3 out
