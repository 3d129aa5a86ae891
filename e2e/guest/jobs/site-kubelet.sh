# A kubelet with no control plane starts pods from the site's registry, and judges imgprep's verdicts on logins.
. ./common.sh
. ./site.sh

manifests=/etc/kubernetes/manifests
mkdir -p $manifests /var/lib/kubelet
cat >/var/lib/kubelet/config.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: systemd
staticPodPath: $manifests
END

# state_of POD prints "runs" or "fails", and is false while neither is known.
state_of() {
  local container filter="labels.\"io.kubernetes.pod.name\"==$1-node1,labels.\"io.kubernetes.container.name\"==main"
  container=$(ctr -n k8s.io containers ls -q "$filter")

  if [[ -n $container && $(ctr -n k8s.io tasks ls) =~ $container\ +[0-9]+\ +RUNNING ]]; then
    echo runs
  else
    journalctl -u kubelet-alone -o cat -n 1 --grep "ErrImagePull.*default/$1-node1" >pull.log && echo fails
  fi
}

# require_pod POD STATE
require_pod() {
  await 300 state_of "$1" >state
  say "the pod $1 $(cat state) $(cut -c1-700 pull.log)"
  [[ $(cat state) == "$2" ]]
}

# try_login POD CONFIG CODE STATE requires imgprep's exit code, and the state that a pod then reaches by itself.
try_login() {
  say "the kubelet's config.json is $2"
  rm -f $manifests/login.yaml
  echo "$2" >/var/lib/kubelet/config.json
  systemctl restart kubelet-alone # It keeps that file's content for minutes.

  expect "$3" imgprep load --pull private.tar
  remove_images lab/private

  cat >login.yaml <<END
apiVersion: v1
kind: Pod
metadata: {name: $1}
spec: {hostNetwork: true, containers: [{name: main, image: "gcr.io/lab/private:1"}]}
END
  mv login.yaml $manifests
  require_pod "$1" "$4"
}

say "an empty node with the written files"
[[ -z $(ctr -n k8s.io images ls -q) ]]
cp -r settings/etc /
cp -r private-settings/etc /
csplit -s --suppress-matched -f $manifests/pod pods.yaml /^---/
systemd-run -q -u kubelet-alone kubelet --config /var/lib/kubelet/config.yaml
require_pod by-digest runs
require_pod always runs

try_login for-mirror "$(login registry.test:5001 secret)" 1 fails
grep -q 'registry.test:5001 requires a login, and the node has none for it' out
grep -q 'put one for gcr.io in /var/lib/kubelet/config.json' out

try_login wrong "$(login gcr.io wrong)" 1 fails
grep -q 'registry.test:5001 refuses the login in /var/lib/kubelet/config.json' out

# One damaged entry costs the kubelet all the others.
try_login damaged "$(login gcr.io secret | sed 's/}}}/}, "ghcr.io": {"auth": "TODO"}}}/')" 1 fails

try_login for-upstream "$(login gcr.io secret)" 0 runs
grep -q '^add-ons loaded' out
