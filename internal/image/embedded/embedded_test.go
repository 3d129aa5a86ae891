package embedded

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/image/embedded/embeddedtest"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/image/ref"
)

const controller = "ghcr.io/acme/operator:v5.0.0"

type file = embeddedtest.File

func newSearch() *Search { return &Search{Image: ref.Split(controller)} }

func imageOf(t *testing.T, layers ...[]byte) (ocitest.Store, oci.Variant) {
	store := ocitest.Store{}
	archives := func(string) [][]byte { return layers }
	return store, store.Add(t, ocitest.Spec{Name: controller, NoIndex: true, Archives: archives}).Variants[0]
}

func read(t *testing.T, layers ...[]byte) (*Search, error) {
	store, variant := imageOf(t, layers...)
	s := newSearch()
	return s, s.Read(t.Context(), store, variant)
}

func wantNames(t *testing.T, names []Name, want ...string) {
	t.Helper()
	var got []string
	for _, name := range names {
		got = append(got, name.Spelling)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestProgram(t *testing.T) {
	want := map[string]string{
		"ghcr.io/acme/agent:v1.2.3":       "/manager, in main.argument",
		"redis:7.2-alpine":                "/manager, in main.field",
		"registry.k8s.io/kubectl:v1.30.0": "/manager, in main.fallback",
		"docker.io/other/database:16.4":   "/manager, in main.database",
		"ghcr.io/acme/backup:v3.1.0":      "/manager, in main.variables",
		"ghcr.io/acme/sidecar:v5.0.0":     "/manager, in main.sidecar, with the controller's tag",
		"ghcr.io/acme/linked:v2":          "/manager, in main.main",
		"busybox:musl":                    "/manager, in main.main",
		"quay.io/other/exporter:0.9.1":    "/manager",
	}
	for _, arch := range []string{"amd64", "arm64"} {
		t.Run(arch, func(t *testing.T) {
			program := embeddedtest.Operator(t, arch)
			s, err := read(t, embeddedtest.Layer(t, file{Name: "manager", Content: string(program)}))

			got := map[string]string{}
			for _, name := range s.Names {
				got[name.Spelling] = name.Where
			}
			if err != nil || !maps.Equal(got, want) {
				t.Errorf("got %q, %v", got, err)
			}
			wantNames(t, s.Elsewhere, "registry.corp.example/tool:1.0")
		})
	}
}

func TestPointersOfPositionIndependentProgram(t *testing.T) {
	data := append(words(0, uint64(len(tinyName))), tinyName...)
	p, s := &program{data: []section{{dataAddress, data}}}, newSearch()
	p.relocate(words(dataAddress, uint64(elf.R_X86_64_RELATIVE), dataAddress+headerSize))
	if err := s.readProgram(p, "a"); err != nil {
		t.Error(err)
	}
	wantNames(t, s.Names, tinyName)
}

func TestText(t *testing.T) {
	tests := map[string][]string{
		"  - image: 'nginx:mainline' # why":                             {"nginx:mainline"},
		"RELATED_AGENT=quay.io/a/b:c":                                   {"quay.io/a/b:c"},
		"- --helper=busybox:1.37":                                       {"busybox:1.37"},
		"a:\n  tag: v1\n  registry: quay.io\n  repository: a/b\nb: c\n": {"quay.io/a/b:v1"},
		"a:\n  repository: a/b\nb:\n  tag: v1\n":                        nil,
		"# image: a/b:1.0\ndescription: such as quay.io/a/b:1.0":        nil,
		"image: a/b:{{ .Tag }}\naddress: localhost:8080":                nil,
		"image: " + controller:                                          nil,
	}
	for text, want := range tests {
		s := newSearch()
		s.readText(text, "file")
		wantNames(t, s.Names, want...)
	}
}

func TestVariablesAndCommand(t *testing.T) {
	s := newSearch()
	s.readVariables([]byte(`{"config": {"Env": ["PATH=/bin:/sbin", "IMAGE=a/b:c"], "Cmd": ["--agent=quay.io/a/b:1"]}}`))
	wantNames(t, s.Names, "a/b:c", "quay.io/a/b:1")
}

func TestRepositoriesAreNotCrossedWithVersions(t *testing.T) {
	s := newSearch()
	s.readLiterals([]string{"quay.io/a/one", "1.0.0", "quay.io/a/two", "2.0.0"}, place{})
	wantNames(t, s.Names, "quay.io/a/one:1.0.0", "quay.io/a/two:2.0.0")
}

func TestOnlyPublicAndNamedHostsAreAllowed(t *testing.T) {
	s := newSearch()
	s.Hosts = []string{"harbor.corp:8443"}
	others := []string{"10.0.0.1", "127.0.0.1:5000", "localhost", "harbor.corp", "quay.io:81", "quay.io.example"}
	for _, host := range append(others, "harbor.corp:8443", "eu.gcr.io") {
		s.readText("image: "+host+"/a:1.0", "file")
	}
	wantNames(t, s.Names, "eu.gcr.io/a:1.0", "harbor.corp:8443/a:1.0")
}

func TestOnlyTheContainersFilesAreRead(t *testing.T) {
	naming := func(path, image string) file { return file{Name: path, Content: "image: " + image} }
	s, err := read(t,
		embeddedtest.Layer(t, naming("a.yaml", "replaced:1"), naming("b.yaml", "removed:1"), naming("c.yml", "kept:1"),
			naming("d/e/f.yaml", "below-removed:1"), naming("g/h.yaml", "below-opaque:1")),
		embeddedtest.Layer(t, naming("./a.yaml", "new:1"), file{Name: ".wh.b.yaml"}, file{Name: ".wh.d"},
			file{Name: "g/.wh..wh..opq"}, naming("g/\x1b.yaml", "beside-opaque:1")))
	if err != nil || s.Names[1].Where != "/g/?.yaml" {
		t.Error(s.Names, err)
	}
	wantNames(t, s.Names, "beside-opaque:1", "kept:1", "new:1")
}

func TestDamagedLayerGivesNoName(t *testing.T) {
	store, variant := imageOf(t,
		embeddedtest.Layer(t, file{Name: "a.yaml", Content: "image: a:1"}, file{Content: strings.Repeat("x", 1<<22)}))
	top := variant.Layers[1].Digest
	store[top] = bytes.Replace(store[top], []byte("image: a:1"), []byte("image: b:1"), 1)

	s := newSearch()
	if err := s.Read(t.Context(), store, variant); !errors.Is(err, oci.ErrMismatch) {
		t.Error(err)
	}
	wantNames(t, s.Names)
}

func TestLimitOfNames(t *testing.T) {
	var text strings.Builder
	for i := range maxNames + 1 {
		fmt.Fprintf(&text, "image: a:%d\n", i)
	}
	s, err := read(t, embeddedtest.Layer(t, file{Name: "a.yaml", Content: text.String()}))
	if err == nil || len(s.Names) != maxNames {
		t.Errorf("got %d names, and %v", len(s.Names), err)
	}
}

func TestLimitsOfLayers(t *testing.T) {
	program := string(embeddedtest.Operator(t, "amd64"))
	layer := embeddedtest.Layer(t, file{Name: "a", Content: program}, file{Name: "b", Content: program})
	var huge bytes.Buffer
	if err := tar.NewWriter(&huge).WriteHeader(&tar.Header{Name: "a", Mode: 0o755, Size: maxProgram + 1}); err != nil {
		t.Fatal(err)
	}
	huge.WriteString(program)

	tests := []struct {
		layer []byte
		limit func(*fileSystem)
		want  string
	}{
		{layer, func(f *fileSystem) { f.bytes = 1 << 20 }, "more than 4 GiB"},
		{layer, func(f *fileSystem) { f.files = 1 }, "500000 files"},
		{layer, func(f *fileSystem) { f.programs = 1 }, "more than 32 Go programs"},
		{huge.Bytes(), func(*fileSystem) {}, "/a is larger than 512 MiB"},
	}
	for _, test := range tests {
		f := newFileSystem(newSearch())
		test.limit(f)
		err := f.readLayer(t.Context(), bytes.NewReader(test.layer))
		if err = errors.Join(err, f.skipped); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("want %q, got %v", test.want, err)
		}
	}
}

func TestLimitOfOverlappingStrings(t *testing.T) {
	data := append(bytes.Repeat([]byte("x"), maxYAML), bytes.Repeat(words(dataAddress, maxYAML), 1000)...)
	program := file{Name: "a", Content: string(tinyProgram(elf.EM_X86_64, nil, data, nil))}
	if _, err := read(t, embeddedtest.Layer(t, program)); !errors.Is(err, errTooMuchText) {
		t.Error(err)
	}
}
