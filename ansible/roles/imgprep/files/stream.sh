#!/bin/sh
# usage: stream.sh BUNDLE COMMAND...
# Runs on the controller. COMMAND reads this script's input (a password for sudo, or nothing), a line that
# marks the end of that, and then the bundle. The exit code is COMMAND's, which may stop reading early.
set -eu
bundle=$1
shift

send() {
  if [ -e "$bundle" ]; then
    cat "$bundle"
  else
    cat "$bundle".[0-9][0-9][0-9]
  fi
}

if [ ! -e "$bundle" ] && [ ! -e "$bundle.001" ]; then
  echo "there is no bundle at $bundle on the controller; set imgprep_bundle" >&2
  exit 2
fi

{
  cat
  echo imgprep-bundle-follows
  send
} | "$@"
