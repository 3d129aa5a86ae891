# Packs what Docker and podman save, and what their stores hold. Each bundle goes into an empty containerd, and the
# kubelet then starts a pod from one that was made of containerd's own store.
. ./common.sh
. ./facts.sh

# Each release of containerd has another default.
printf '[plugins."io.containerd.grpc.v1.cri"]\nsandbox_image = "%s"\n' "$sandbox" >sandbox.toml
sed -i '/^version = 2$/r sandbox.toml' /etc/containerd/config.toml

pack() {
  expect 0 imgprep pack --addons-only --offline "$@"
}

empty_containerd() {
  systemctl stop docker.socket docker containerd
  rm -rf /var/lib/containerd
  systemctl reset-failed
  systemctl start containerd
}

# loads BUNDLE requires upstream's image IDs. CRI gives each image its ID as a further name.
loads() {
  empty_containerd
  expect 0 imgprep load "$1"
  ctr -n k8s.io images ls -q >names
  for name in $app $sandbox $app_id $sandbox_id; do
    grep -x "$name" names
  done
}

# saves TOOL SOURCE [FLAG...] makes two bundles: one of the tool's archive, and one of its store.
saves() {
  "$1" load -i upstream.tar
  "$1" save "${@:3}" -o "$1.tar" "$app" "$sandbox"
  pack --images-from "$1.tar" -o "from-$1-save.tar"
  pack --source "$2" --image "$app,$sandbox" -o "from-$1-store.tar"
}

systemctl start docker
say "Docker $(docker version --format '{{.Server.Version}}')"
saves docker docker

docker save "$app" | gzip | pack --images-from - -o piped.tar
docker save -o by-id.tar "$(docker image inspect -f '{{.Id}}' "$app")"
expect 2 imgprep pack --addons-only --images-from by-id.tar
grep -q 'without a full name' out
expect 2 imgprep pack --addons-only --offline --source docker --image quay.io/lab/absent:1

if command -v podman; then
  systemd-run -q podman system service --time 0 unix:///run/podman-service.sock
  await 120 test -S /run/podman-service.sock
  saves podman unix:///run/podman-service.sock --multi-image-archive

  # This format takes one image, and podman rewrites its config, and so its ID.
  podman save --format oci-archive -o podman-oci.tar "$app"
  pack --images-from podman-oci.tar -o oci.tar
  expect 0 imgprep load oci.tar
fi

for bundle in from-*.tar; do
  loads "$bundle"
done

# The last bundle is made of a containerd that has what Docker had.
loads from-docker-store.tar
pack --source containerd --image "$app,$sandbox" -o node.tar
loads node.tar

mkdir -p /var/lib/kubelet/static
cat >/var/lib/kubelet/config.yaml <<'END'
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupDriver: systemd
enableServer: false
makeIPTablesUtilChains: false
staticPodPath: /var/lib/kubelet/static
END

cat >/var/lib/kubelet/static/app.yaml <<END
apiVersion: v1
kind: Pod
metadata:
  name: app
spec:
  hostNetwork: true
  containers:
  - name: app
    image: $app
END

# The pod's container, and its sandbox.
pod_runs() {
  [[ $(ctr -n k8s.io tasks ls | grep -c RUNNING) == 2 ]]
}

systemd-run -q -u kubelet-alone kubelet --config /var/lib/kubelet/config.yaml
await 300 pod_runs
say "the pod runs"
