package fleet

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/imgprep/imgprep/internal/escape"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/phrase"
)

//go:embed daemonset.yaml.tmpl
var daemonSetTemplate string

type daemonSetArch struct {
	Name, Idle string
	Containers []daemonSetContainer
}

type daemonSetContainer struct{ Name, Image string }

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

// DaemonSet writes, for each architecture, a DaemonSet whose pods have a container of every image.
func DaemonSet(l *lock.Lock, images []Placed) ([]byte, error) {
	data := struct {
		Count, Kubernetes string
		Arches            []daemonSetArch
	}{Count: phrase.Count(len(l.Images), "image"), Kubernetes: escape.Line(strings.Join(l.Kubernetes, ", "))}
	for _, arch := range l.Arch {
		idle, known := Idle(arch)
		if !known {
			return nil, fmt.Errorf("imgprep has no idle program for %q", arch)
		}
		set := daemonSetArch{Name: arch, Idle: base64.StdEncoding.EncodeToString(idle)}
		for _, img := range images {
			again := slices.ContainsFunc(set.Containers, func(c daemonSetContainer) bool { return c.Image == img.To.String() })
			if _, has := img.Variant(arch); has && !again {
				name := fmt.Sprintf("%.50s-%d", notInLabel.ReplaceAllString(img.To.Program(), "-"), len(set.Containers)+1)
				set.Containers = append(set.Containers, daemonSetContainer{name, img.To.String()})
			}
		}
		data.Arches = append(data.Arches, set)
	}
	var out bytes.Buffer
	err := template.Must(template.New("").Parse(daemonSetTemplate)).Execute(&out, data)
	return out.Bytes(), err
}
