# Sourced by a job after common.sh. Starts the site's registries, which have TLS from a private CA, and pushes:
# bundle.tar to one that anyone may read, and private.tar to one that demands a login. The node's files for them are
# then in the directories settings and private-settings, and not yet installed.
open=registry.test:5000
locked=registry.test:5001

# The address is a private one: imgprep takes a registry at any other for a host on the internet.
ip addr add 172.16.0.10/32 dev lo
echo '172.16.0.10 registry.test' >>/etc/hosts

# start_registry HOST:PORT [SETTING]
start_registry() {
  local port=${1#*:}
  cat >"registry-$port.yml" <<END
version: 0.1
log: {level: error}
storage: {filesystem: {rootdirectory: /job/store-$port}}
http: {addr: "$1", tls: {certificate: /job/ca.crt, key: /job/ca.key}}
${2-}
END
  docker-registry serve "registry-$port.yml" >"registry-$port.log" 2>&1 &
  await 120 is_listening "$port"
}

is_listening() {
  [[ -n $(ss -Hltn "sport = :$1") ]]
}

# login HOST PASSWORD prints a config.json.
login() {
  printf '{"auths": {"%s": {"auth": "%s"}}}\n' "$1" "$(printf 'lab:%s' "$2" | base64)"
}

# remove_images PATTERN removes every name of the images that match.
remove_images() {
  local digest
  for digest in $(ctr -n k8s.io images ls | awk -v pattern="$1" 'NR > 1 && $1 ~ pattern {print $3}' | sort -u); do
    ctr -n k8s.io images ls -q "target.digest==$digest" | xargs ctr -n k8s.io images rm --sync >/dev/null
  done
  ctr -n k8s.io images ls -q >names
  [[ $(grep -c "$1" names) == 0 ]]
}

start_registry $open
start_registry $locked 'auth: {htpasswd: {realm: lab, path: /job/htpasswd}}'

expect 0 imgprep push --ca-file ca.crt --settings settings bundle.tar $open/k8s
sed -i "/^kubernetesVersion:/a $(grep -o 'imageRepository: .*' out)" kubeadm.yaml

mkdir pusher
login $locked secret >pusher/config.json
DOCKER_CONFIG=pusher expect 0 imgprep push --ca-file ca.crt --settings private-settings private.tar $locked/team
