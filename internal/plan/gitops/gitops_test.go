package gitops

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/imgprep/imgprep/internal/image/chart"
)

func TestARepositoryHasOneNameForEveryWayToReachIt(t *testing.T) {
	for _, address := range []string{
		"https://git.test/Team/fleet", "https://user:secret@git.test:8443/team/fleet.git/",
		"git@git.test:team/fleet.git",
		"ssh://git@git.test:22/team/fleet", "git.test/team/fleet", "https://user:se%cret@git.test/team/fleet",
	} {
		if got := normalURL(address); got != "git.test/team/fleet" {
			t.Errorf("%s: got %s", address, got)
		}
	}
}

func TestARemoteBaseIsARepositoryAndAPath(t *testing.T) {
	for address, want := range map[string]string{
		"github.com/a/b/c/d":              "github.com/a/b c/d",
		"https://github.com/a/b":          "github.com/a/b ",
		"https://git.test/a/b/c//d":       "git.test/a/b/c d",
		"git::https://git.test/a/b/c.git": "git.test/a/b/c ",
		"git@git.test:a/b/c":              "git.test/a/b c",
		"ssh://git@git.test/a/b.git/c":    "git.test/a/b c",
	} {
		if repo, below := parseBase(address + "?ref=v1"); repo.String()+" "+below != want || repo.revision != "v1" {
			t.Errorf("%s: got %+v and %s", address, repo, below)
		}
	}
}

func TestAnImageOfArgoCD(t *testing.T) {
	old := image{Name: "a", NewName: "kept", NewTag: "0"}
	for text, want := range map[string]image{
		"a:1":             {Name: "a", NewTag: "1"},
		"a@sha256:ab":     {Name: "a", Digest: "sha256:ab"},
		"a=b.io:5000/c":   {Name: "a", NewName: "b.io:5000/c"},
		"a=*:1":           {Name: "a", NewName: "kept", NewTag: "1"},
		"a=b:1@sha256:ab": {Name: "a", NewName: "b", NewTag: "1", Digest: "sha256:ab"},
	} {
		if got := setArgoImage(old, parseImage(text)); got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

type unreachable struct{}

func (unreachable) Chart(context.Context, chart.Origin) ([]byte, Download, error) {
	return nil, Download{}, io.EOF
}

func (unreachable) Source(context.Context, Source) (Layer, Download, error) {
	return Layer{}, Download{}, io.EOF
}

func (unreachable) File(context.Context, string) ([]byte, error) { return nil, io.EOF }

// With no tool and no file, nothing can be installed. So a release or a Kustomization has to end as a doubt.
func FuzzFollow(f *testing.F) {
	paths, _ := filepath.Glob("../../../testdata/gitops/*.txtar")
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(archive.Files[0].Data)
	}

	dir := f.TempDir()
	f.Setenv("PATH", dir)
	if err := os.Mkdir(filepath.Join(dir, ".git"), 0o700); err != nil {
		f.Fatal(err)
	}

	f.Fuzz(func(t *testing.T, text []byte) {
		seed := &Seed{Root: dir, Path: dir, Mark: filepath.Join(dir, "seed.yaml")}
		if seed.Scan.Read("seed.yaml", text) != nil {
			return
		}
		needsTool := false
		for _, o := range objectsOf(seed, seed.Scan.Installers) {
			needsTool = needsTool || !strings.HasPrefix(o.kind, application)
		}

		options := Options{Fetcher: unreachable{}, ProjectDir: dir, Accepts: func(string) bool { return false }}
		result, err := Follow(t.Context(), []*Seed{seed}, options)
		if err == nil && needsTool && len(result.Scan.Doubts) == 0 {
			t.Error("an install ended in silence")
		}
	})
}
