package listing

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/ref"
)

const (
	coreDNS = "registry.k8s.io/coredns/coredns:v1.12.1"
	proxy   = "registry.k8s.io/kube-proxy:v1.34.3"
	pause   = "registry.k8s.io/pause:3.6"
)

func fixtures(t testing.TB) map[string]string {
	paths, _ := filepath.Glob("../../../testdata/listings/*-*")
	files := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		files[filepath.Base(path)] = string(data)
	}
	if len(files) < 20 {
		t.Fatalf("only %d fixtures", len(files))
	}
	return files
}

func read(t *testing.T, files ...string) *node.State {
	t.Helper()
	var r Reader
	for _, file := range files {
		if err := r.Read("f", []byte(file)); err != nil {
			t.Fatal(err)
		}
	}
	states, notes := r.States()
	if len(states) != 1 || len(notes) > 0 {
		t.Fatalf("%d nodes, and the notes %q", len(states), notes)
	}
	return states[0]
}

func tags(s *node.State) (names []string) {
	for _, img := range s.Images {
		names = append(names, slices.DeleteFunc(slices.Clone(img.Names), func(name string) bool { return ref.Split(name).Tag == "" })...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// pasted returns a listing in the forms that people save it in.
func pasted(clean string) map[string]string {
	windows := strings.ReplaceAll(strings.ReplaceAll(clean, "\r", ""), "\n", "\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	return map[string]string{
		"clean": clean, "CRLF": windows, "UTF-16": utf16,
		"in a terminal": "\x1b]0;me@node\x07\x1b[32mme@node\x1b[0m:~$ sudo crictl images\n[sudo] password for me:\nWARN[0000] image connect using default endpoints\n" + clean + "\nme@node:~$ \n",
		"in a ticket":   "```\n" + clean + "```\n",
	}
}

// Every fixture is of one node, which has three images and runs kube-proxy.
func TestEveryToolsOutput(t *testing.T) {
	all := fixtures(t)
	for name, clean := range all {
		forms := pasted(clean)
		if strings.HasSuffix(name, ".txt") && !strings.Contains(clean, "\x1b") {
			forms["squeezed"] = strings.Join(strings.FieldsFunc(clean, func(r rune) bool { return r == ' ' }), " ")
			forms["tabs"] = strings.ReplaceAll(clean, "  ", "\t")
		}
		tool, _, _ := strings.Cut(name, "-")
		for form, file := range forms {
			t.Run(name+", "+form, func(t *testing.T) {
				if !strings.Contains(name, "-ps") {
					if s := read(t, file); !slices.Equal(tags(s), []string{coreDNS, proxy, pause}) || s.Partial != "" || len(s.Containers) > 0 {
						t.Errorf("%+v", s)
					}
					return
				}
				s := read(t, all[tool+"-images.txt"], file)
				img, _ := s.Find(proxy)
				pods := slices.DeleteFunc(s.Containers, func(c node.Container) bool { return c.Sandbox })
				if len(pods) != 1 || pods[0].Image != proxy && !node.SameID(pods[0].ImageID, img.ID) || tool != "ctr" && pods[0].Namespace != "kube-system" {
					t.Errorf("%+v", pods)
				}
			})
		}
	}
}

func TestWhatMakesAListingPartial(t *testing.T) {
	const row = "k8s.gcr.io/pause 3.1 da86e6ba6ca1 10 months ago 742kB\n"
	for file, partial := range map[string]bool{
		row + "<none> <none> 367cdc8433a4 2 months ago 39MB\n": false,
		row + "[...]\n":                                          true,
		"$ docker images | grep pause\n" + row:                   true,
		"$ docker images\n" + row + "$ docker ps | grep pause\n": false,
	} {
		if s := read(t, file); s.Partial != "" != partial || !slices.Equal(tags(s), []string{"k8s.gcr.io/pause:3.1"}) {
			t.Errorf("%q: %+v", file, s)
		}
	}
}

func TestAnIndexOfSeveralPlatformsIsOfNone(t *testing.T) {
	s := read(t, "a 1 e1c082e3d3c4 1 day ago linux/386 0.0 B\na 1 e1c082e3d3c4 1 day ago linux/amd64 5.9 MiB\nb 1 f1c082e3d3c4 1 day ago linux/arm64/v8 5.9 MiB\n")
	if len(s.Images) != 2 || s.Images[0].Arch != "" || s.Images[1].Arch != "arm64" {
		t.Errorf("%+v", s.Images)
	}
}

func TestNoRowsIsAnError(t *testing.T) {
	for _, file := range []string{"", "REPOSITORY TAG IMAGE ID CREATED SIZE\n", "{}", `{"images": []}`, `{"images": [{"id": "sha`, "bash: docker: command not found\n",
		"NAME STATUS ROLES AGE VERSION\nnode1 Ready control-plane 1d v1.34.3\n"} {
		if err := new(Reader).Read("f", []byte(file)); err == nil {
			t.Errorf("%q was read", file)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, file := range fixtures(f) {
		f.Add(file[:min(len(file), 1500)])
	}
	f.Add(`{"kind": "List", "items": [{"kind": "Node", "status": {"images": [{"names": ["a:1"]}]}}, {"kind": "Pod", "spec": {"nodeName": "a"}}]}`)
	f.Fuzz(func(t *testing.T, file string) {
		var r Reader
		if r.Read("f", []byte(file)) != nil {
			return
		}
		states, _ := r.States()
		for _, s := range states {
			for _, img := range s.Images {
				for _, name := range img.Names {
					if _, err := ref.Parse(name); err != nil {
						t.Error(err)
					}
				}
			}
		}
	})
}
