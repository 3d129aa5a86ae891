# The conformance suite on Docker and on podman's store, which may run only here.
. ./common.sh
systemctl start docker
CI=true IMGPREP_GUEST=1 IMGPREP_BINARY=/job/bin/imgprep e2e.test -test.v -test.timeout 35m -test.run 'TestInGuest'
