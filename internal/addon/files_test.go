package addon

import (
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

func podWith(image string) string {
	return `{"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"image": "` + image + `"}]}}`
}

// enterDirectory changes to a new directory with the given files.
func enterDirectory(t *testing.T, files map[string]string) {
	tree := fstest.MapFS{}
	for name, content := range files {
		tree[name] = &fstest.MapFile{Data: []byte(content)}
	}

	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", tree); err != nil {
		t.Fatal(err)
	}
}

func TestFiles(t *testing.T) {
	enterDirectory(t, map[string]string{
		".site/a.yaml":          "",
		".site/b.YML":           "",
		".site/deep.yml/c.json": "",
		".site/README.md":       "",
		".site/.hidden.yaml":    "",
		".site/.git/d.yaml":     "",
		"-/e.yaml":              "",
	})

	for path, want := range map[string][]string{
		".site":           {".site/a.yaml", ".site/b.YML", ".site/deep.yml/c.json"},
		".site/README.md": {".site/README.md"},
		"absent":          {"absent"},
		"-":               {"-"},
	} {
		if got, err := Files(path); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %q, %v; want %q", path, got, err, want)
		}
	}
}

func TestReadPathAddsUp(t *testing.T) {
	enterDirectory(t, map[string]string{"site/a.yaml": podWith("quay.io/a:1"), "site/values.yaml": "replicas: 2"})
	from := input.NewReader(strings.NewReader(podWith("quay.io/b:1")))

	var scan Scan
	for _, path := range []string{"site", "-"} {
		if err := scan.ReadPath(from, path); err != nil {
			t.Fatal(err)
		}
	}

	inFile := container("quay.io/a:1", 1, "Pod/")
	inFile.Pos.File = "site/a.yaml"
	piped := container("quay.io/b:1", 1, "Pod/")
	piped.Pos = yamldoc.Pos{File: "standard input", Line: 1}
	requireScan(t, scan, Scan{Uses: []Use{inFile, piped}, Objects: 2})
}

func TestReadPathRefuses(t *testing.T) {
	enterDirectory(t, map[string]string{
		"docs/README.md":             "",
		"overlay/kustomization.yaml": "",
		"values.yaml":                "replicas: 2",
		"bad.yaml":                   podWith("Not An Image"),
	})

	for _, test := range []struct{ path, want, hint string }{
		{path: "docs", want: "docs holds no .yaml, .yml or .json file", hint: "check the path"},
		{path: "overlay", want: "overlay/kustomization.yaml may rename images", hint: "kustomize build overlay |"},
		{path: "values.yaml", want: "values.yaml holds no Kubernetes object", hint: "the command that wrote it"},
		{path: "-", want: "standard input holds no Kubernetes object", hint: "the command that wrote it"},
		{path: "absent.yaml", want: "no such file", hint: "check the path"},
		{path: "bad.yaml", want: "bad.yaml:1: ", hint: "placeholder"},
	} {
		t.Run(test.path, func(t *testing.T) {
			scan := Scan{Objects: 1} // The objects of an earlier path do not count for this one.
			err := scan.ReadPath(input.NewReader(strings.NewReader("")), test.path)
			requireError(t, err, test.want, test.hint)
		})
	}
}
