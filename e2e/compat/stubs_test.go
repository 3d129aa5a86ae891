package compat

import (
	"os"
	"path/filepath"
)

// stubScripts stand in for the programs that imgprep runs.
var stubScripts = map[string]string{
	// `podman load` hands its archive to the CRI-O double.
	"podman": `exec /bin/cat >"$HOME/` + crioArchive + `"`,

	// The charts have no template actions, so to render one is to print it. Its path is the last argument.
	"helm": `for chart; do :; done
case $1:$chart in
template:*.tgz) PATH=/usr/bin:/bin exec tar -xzOf "$chart" --wildcards '*/templates/*' ;;
show:*) exec /bin/cat "$chart/Chart.yaml" ;;
template:*) exec /bin/cat "$chart"/templates/* ;;
*) echo "the stub of helm has no command $1" >&2; exit 1 ;;
esac`,
}

// stubs is the only directory on a world's PATH, so that no program of the host's is found.
func stubs() string { return filepath.Join(scratch, "stubs") }

func writeStubs() error {
	if err := os.Mkdir(stubs(), 0o755); err != nil {
		return err
	}

	for name, script := range stubScripts {
		if err := os.WriteFile(filepath.Join(stubs(), name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			return err
		}
	}
	return nil
}
