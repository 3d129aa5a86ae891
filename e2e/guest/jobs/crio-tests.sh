# On CRI-O: the conformance suite, killed loads, the node's own settings, short names and lost layers.
. ./common.sh
. ./crio-install.sh

export CI=true IMGPREP_GUEST=1 IMGPREP_BINARY=/job/bin/imgprep
if ! e2e.test -test.v -test.timeout 30m -test.run TestOnCRIO; then
  journalctl -u crio -n 20 -o cat --no-pager --grep 'level=(error|fatal)' | cut -c1-400
  exit 1
fi
