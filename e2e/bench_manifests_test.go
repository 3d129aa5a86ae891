package e2e_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/e2e/lab"
)

// deployment takes a number.
const deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: app-%d
  labels: {app: web, tier: front}
spec:
  template:
    spec:
      containers:
      - name: main
        image: example.com/team/app-%[1]d:v1
        args: [--port=8080, --log=/var/log/app]
        env:
        - {name: MODE, value: production}
`

// manifestShape is a way to put many objects into one file.
type manifestShape struct {
	name string
	size int
	// entry takes a number, as deployment does.
	head, entry, separator, tail string
}

// generate returns Deployments of at least s.size bytes in all.
func (s manifestShape) generate() string {
	var text strings.Builder
	text.WriteString(s.head)
	for i := 0; text.Len() < s.size; i++ {
		if i > 0 {
			text.WriteString(s.separator)
		}
		fmt.Fprintf(&text, s.entry, i)
	}
	return text.String() + s.tail
}

func manifestShapes(b *testing.B) []manifestShape {
	var object map[string]any
	lab.Check(b, yaml.Unmarshal([]byte(strings.ReplaceAll(deployment, "%d", "%[1]d")), &object))
	compact, err := json.Marshal(object)
	lab.Check(b, err)

	var indented bytes.Buffer
	lab.Check(b, json.Indent(&indented, compact, "        ", "    "))

	const (
		large       = 100e6
		oneDocument = 16e6 // just under the limit
		jsonHead    = `{"apiVersion": "v1", "kind": "List", "items": [`
	)
	listItem := "- " + strings.ReplaceAll(strings.TrimSpace(deployment), "\n", "\n  ") + "\n"
	return []manifestShape{
		{name: "YAML documents", size: large, entry: "---\n" + deployment},
		{name: "YAML List", size: oneDocument, head: "apiVersion: v1\nkind: List\nitems:\n", entry: listItem},
		{name: "JSON List", size: large, head: jsonHead, entry: indented.String(), separator: ",\n", tail: "]}"},
		{name: "JSON on one line", size: large, head: jsonHead, entry: string(compact), separator: ",", tail: "]}"},
	}
}

// buildRelease builds release 3242571. It needs the git history.
func buildRelease(b *testing.B) string {
	const script = `set -eo pipefail; git -C .. archive 3242571 | tar -xC "$0"; go build -C "$0" ./cmd/imgprep`

	dir := lab.Dir(b)
	build := exec.CommandContext(b.Context(), "bash", "-c", script, dir)
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-buildvcs=false")
	build.Stderr = os.Stderr
	lab.Check(b, build.Run())
	return dir + "/imgprep"
}

func BenchmarkManifests(b *testing.B) {
	const list = " list --k8s v1.34.3 --manifests objects"

	sh := lab.NewShell(b, imgprep)
	release := buildRelease(b)

	for _, shape := range manifestShapes(b) {
		b.Run(shape.name, func(b *testing.B) {
			lab.Write(b, sh.Path("objects"), shape.generate())

			race(b, sh, 3,
				rival{name: "imgprep", command: "imgprep" + list + " >today.txt"},
				rival{name: "release", command: release + list + " >release.txt"},
			)
			sh.In(b).Do(0, "cmp today.txt release.txt")
		})
	}
}
