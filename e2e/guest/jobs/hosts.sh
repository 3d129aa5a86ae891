# Sets up one host after another, asks imgprep, and then has a real kubelet start a pod of every required
# image, with no network. No host that imgprep calls ready may fail, and none that works may be refused.
. ./common.sh

config=/etc/containerd/config.toml
store=/var/lib/containerd
kubelet_config=/var/lib/kubelet/config.yaml
app=docker.io/lab/app:1
agent=quay.io/lab/agent
digest=$(cat index-digest)

# The pod's five containers, and its sandbox.
tasks=6
failures='ErrImage|ImagePullBackOff|CreatePodSandboxError|CreateContainerError|RunContainerError'

cp $config debian.toml

# A pull then fails at once, and not after the resolver's timeouts.
echo 'nameserver 127.0.0.1' >/etc/resolv.conf

images() {
  ctr -n k8s.io images "$@" >/dev/null
}

# wipe leaves a stopped containerd with no image, and a kubelet's settings with no pod.
wipe() {
  systemctl stop containerd
  pkill -KILL -x containerd-shim || true
  pkill -KILL -x pause || true
  awk '$2 ~ "^/(run/containerd|var/lib/kubelet)/" {print $2}' /proc/mounts | xargs -r umount -l
  rm -rf $store /run/containerd /var/lib/kubelet /var/log/pods /etc/containerd/*.toml

  cp debian.toml $config
  mkdir -p /var/lib/kubelet/static
  cat >$kubelet_config <<'END'
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: systemd
enableServer: false
makeIPTablesUtilChains: false
staticPodPath: /var/lib/kubelet/static
END
}

start() {
  systemctl reset-failed containerd
  systemctl restart containerd
}

# load [FLAG...] may fail: the questions that follow are about the host that it leaves.
load() {
  imgprep load "$pod.tar" "$@" >load.log 2>&1 || cat load.log
}

loaded() {
  start
  load
}

# sandbox_setting IMAGE
sandbox_setting() {
  printf '[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "%s"\n' "$1"
}

# set_sandbox IMAGE
set_sandbox() {
  { echo 'version = 2'; sandbox_setting "$1"; sed 1d debian.toml; } >$config
}

# import_sandbox IMAGE writes the file that the config imports.
import_sandbox() {
  printf 'version = 3\n[plugins."io.containerd.cri.v1.images".pinned_images]\nsandbox = "%s"\n' "$1" \
    >/etc/containerd/extra.toml
}

verify_credentials() {
  echo 'featureGates: {KubeletEnsureSecretPulledImages: true}' >>$kubelet_config
  printf '%s\n' "$@" >>$kubelet_config
}

# verdict COMMAND... prints the verdict in a command's JSON.
verdict() {
  "$@" -o json >report.json 2>report.log || true
  sed -n 's/^  "verdict": "\(.*\)",$/\1/p' report.json
}

pod_runs() {
  [[ $(ctr -n k8s.io tasks ls | grep -c RUNNING) == "$tasks" ]]
}

pod_settled() {
  pod_runs || grep -qE "$failures" kubelet.log
}

# ask_kubelet sets outcome to "starts" or "fails".
ask_kubelet() {
  cp "$pod.yaml" /var/lib/kubelet/static/
  kubelet --config $kubelet_config >kubelet.log 2>&1 &
  local pid=$!

  if ! await 300 pod_settled; then
    tail -n 20 kubelet.log
    return 1
  fi

  outcome=fails
  if pod_runs; then
    outcome=starts
  fi

  kill -KILL $pid
  wait $pid 2>/dev/null || true
}

# host OUTCOME SETUP [POD] tries the host that the function SETUP makes. OUTCOME is what the setup is meant
# to bring about, so that a setup that breaks nothing cannot pass for a broken host.
host() {
  local meant=$1 setup=$2 pod=${3-plain} outcome
  wipe

  # A step that fails ends its own setup, and not the job.
  set +e
  (set -e; "$setup")
  local setup_exit=$?
  set -e

  local by_load by_check codes
  by_load=$(verdict imgprep load --dry-run "$pod.tar")
  by_check=$(verdict imgprep check --bundle "$pod.tar")
  codes=$(sed -n 's/.*"code": "\(.*\)",/\1/p' report.json | sed /unpinned/d | sort -u | paste -sd,)
  ask_kubelet

  local fault=
  if [[ -z $by_check || $by_load != "$by_check" ]]; then
    fault="load says: $by_load"
  elif [[ $by_check == ready && $outcome == fails ]]; then
    fault="a false ready"
  elif [[ $by_check != ready && $outcome == starts ]]; then
    fault="a sound host is refused"
  elif [[ $outcome != "$meant" || $setup_exit != 0 ]]; then
    fault="the setup did not work"
  fi

  echo "| $runtime | ${setup//_/ } | $by_check | $codes | $outcome | ${fault:+FAULT: $fault}" | tee -a table
  if [[ -n $fault ]]; then
    cat report.json report.log
    grep -E "$failures" kubelet.log | tail -n 2 | cut -c1-600 || true
  fi
}

empty() {
  start
}

imported_with_ctr() {
  start
  images import plain.tar
}

imported_with_tag_and_digest() {
  loaded
  images tag "$agent@$digest" "$agent:1@$digest"
  images rm "$agent@$digest"
  start
}

imported_into_another_namespace() {
  start
  ctr images import plain.tar >/dev/null
}

imported_for_arm64() {
  start
  images import --all-platforms --no-unpack arm.tar
}

without_the_sandbox_image() {
  loaded
  images rm registry.k8s.io/pause:3.6
}

without_the_pause_image_of_kubeadm() {
  loaded
  images rm registry.k8s.io/pause:3.10.1
}

with_an_aliased_sandbox_image() {
  set_sandbox example.com/pause:9
  start
  load --alias-sandbox
}

sandbox_spoiled_and_not_restarted() {
  loaded
  set_sandbox example.com/pause:9
}

sandbox_corrected_and_not_restarted() {
  set_sandbox example.com/pause:9
  loaded
  set_sandbox registry.k8s.io/pause:3.10.1
}

sandbox_corrected_and_restarted() {
  sandbox_corrected_and_not_restarted
  start
}

relative_import_corrected_and_not_restarted() {
  printf 'version = 3\nimports = ["extra.toml"]\n' >$config
  printf '[plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc.options]\nSystemdCgroup = true\n' >>$config
  import_sandbox example.com/pause:9
  loaded
  import_sandbox registry.k8s.io/pause:3.10.1
}

stored_under_a_short_name() {
  loaded
  images tag $app lab/app:1
  images rm $app
  start
}

stored_under_a_short_name_and_loaded_again() {
  stored_under_a_short_name
  load
}

blobs_deleted() {
  loaded
  rm -r $store/io.containerd.content.v1.content/blobs/sha256/*
}

blobs_deleted_and_loaded_again() {
  blobs_deleted
  load
}

snapshots_deleted() {
  loaded
  rm -r $store/io.containerd.snapshotter.v1.overlayfs/snapshots/*
}

snapshots_deleted_and_loaded_again() {
  snapshots_deleted
  load
}

default_class_with_its_own_snapshotter() {
  local class='plugins."io.containerd.cri.v1.runtime".containerd.runtimes.runc'
  printf 'version = 3\n[%s]\nsnapshotter = "native"\n[%s.options]\nSystemdCgroup = true\n' "$class" "$class" >$config
  loaded
}

default_class_with_its_own_snapshotter_and_no_layers() {
  default_class_with_its_own_snapshotter
  find $store/io.containerd.content.v1.content/blobs -type f -size +100k -delete
}

a_pod_with_the_policy_Always() {
  loaded
}

a_pod_with_no_tag() {
  loaded
}

kubelet_verifies_every_image() {
  verify_credentials 'imagePullCredentialsVerificationPolicy: AlwaysVerify'
  loaded
}

allowlist_lacks_an_image() {
  verify_credentials 'imagePullCredentialsVerificationPolicy: NeverVerifyAllowlistedImages' \
    'preloadedImagesVerificationAllowlist: [registry.k8s.io/*, quay.io/lab/agent]'
  loaded
}

allowlist_by_full_repository() {
  verify_credentials 'imagePullCredentialsVerificationPolicy: NeverVerifyAllowlistedImages' \
    'preloadedImagesVerificationAllowlist: [registry.k8s.io/*, quay.io/lab/agent, docker.io/lab/*]'
  loaded
}

allowlist_by_prefix_of_each_spelling() {
  verify_credentials 'imagePullCredentialsVerificationPolicy: NeverVerifyAllowlistedImages' \
    'preloadedImagesVerificationAllowlist: [registry.k8s.io/*, quay.io/lab/*, docker.io/lab/*, lab/*]'
  loaded
}

runtime="containerd 1.6"
host starts loaded
host fails empty
host fails imported_into_another_namespace
host fails without_the_sandbox_image
host fails without_the_pause_image_of_kubeadm
host starts with_an_aliased_sandbox_image
host starts sandbox_spoiled_and_not_restarted

wipe
cp containerd2/* /usr/bin/
runtime="containerd 2"
host starts loaded
host starts imported_with_ctr
host fails imported_with_tag_and_digest
host fails imported_for_arm64
host fails sandbox_corrected_and_not_restarted
host fails relative_import_corrected_and_not_restarted
host starts sandbox_corrected_and_restarted
host fails stored_under_a_short_name
host starts stored_under_a_short_name_and_loaded_again
host fails blobs_deleted
host starts blobs_deleted_and_loaded_again
host fails snapshots_deleted
host starts snapshots_deleted_and_loaded_again
host starts default_class_with_its_own_snapshotter
host fails default_class_with_its_own_snapshotter_and_no_layers
host fails a_pod_with_the_policy_Always always
host fails a_pod_with_no_tag no-tag
host fails kubelet_verifies_every_image
host fails allowlist_lacks_an_image
host fails allowlist_by_full_repository
host starts allowlist_by_prefix_of_each_spelling

echo '| Runtime | Host | imgprep | Findings | The pod |'
cat table
if grep -q FAULT table; then
  exit 1
fi
