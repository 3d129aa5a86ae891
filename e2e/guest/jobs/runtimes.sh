# The tests of package e2e that need Docker or podman, which may run only here.
. ./common.sh
systemctl start docker
say "Docker $(docker version --format '{{.Server.Version}}')"

CI=true IMGPREP_GUEST=1 IMGPREP_BINARY=/job/bin/imgprep IMGPREP_DOCKER_STORE=$(<docker-store) \
  e2e.test -test.v -test.timeout 35m -test.run "$(<pattern)"
