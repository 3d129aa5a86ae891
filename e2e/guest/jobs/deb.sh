# The released deb, installed by dpkg, names its commit, does the main job, and can be removed again.
# The released container image runs.
. ./common.sh

expect 1 bash -c 'command -v imgprep'
expect 0 dpkg -i imgprep.deb
[[ $(command -v imgprep) == /usr/bin/imgprep ]]

expect 0 imgprep version
grep -qx "commit $(<commit)" out

cat >registry.yml <<'END'
version: 0.1
storage: {filesystem: {rootdirectory: /job/store}}
http: {addr: "127.0.0.1:5000"}
END
docker-registry serve registry.yml >registry.log 2>&1 &
registry_pid=$!
await 120 grep -q 'listening on' registry.log

say "the main job"
expect 0 imgprep list --k8s v1.34.3
expect 0 imgprep pack --k8s v1.34.3 --mirror registry.k8s.io=http://127.0.0.1:5000
kill "$registry_pid"

expect 1 imgprep check --bundle bundle.tar
expect 0 imgprep load
expect 0 imgprep check --bundle bundle.tar
expect 0 imgprep preflight kubeadm.yaml

say "the container image"
ctr images import image.tar
mkdir -m 777 project
in_container() {
  ctr run --rm --mount type=bind,src=/job/project,dst=/work,options=rbind:rw \
    "$(ctr images ls -q | grep ^localhost/imgprep:)" imgprep imgprep "$@"
}
expect 0 in_container init --k8s v1.34.3
[[ $(stat -c %u project/imgprep.yaml) == 65532 ]]
expect 0 in_container list
grep -q kube-apiserver:v1.34.3 out

expect 0 dpkg -r imgprep
[[ ! -e /usr/bin/imgprep && ! -e /usr/share/doc/imgprep ]]
