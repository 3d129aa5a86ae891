package lock

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

func TestCheckPaths(t *testing.T) {
	var tooMany []string
	for i := range MaxFiles + 1 {
		tooMany = append(tooMany, fmt.Sprint(i))
	}

	for _, test := range []struct {
		paths []string
		want  string
	}{
		{paths: []string{"a/b", "a/c/d", "größe/数据 1.yaml", ".hidden", strings.Repeat("n", 255)}},
		{paths: tooMany[1:]},
		{paths: tooMany, want: "limit of 10000"},
		{paths: []string{strings.Repeat("n", 256)}, want: "255 for each part"},
		{paths: []string{strings.Repeat("n/", 500) + "n"}, want: "limit of 1000 bytes"},
		{paths: []string{"../a"}, want: "not a plain relative path"},
		{paths: []string{"/a"}, want: "not a plain relative path"},
		{paths: []string{"a//b"}, want: "not a plain relative path"},
		{paths: []string{""}, want: "not a plain relative path"},
		{paths: []string{"caf\xe9"}, want: "UTF-8"},
		{paths: []string{`..\a`}, want: "backslash"},
		{paths: []string{"a\nb"}, want: "control character"},
		{paths: []string{"a", "a"}, want: "two files"},
		{paths: []string{"a", "a/b"}, want: "two files"},
		{paths: []string{"a/b", "a"}, want: "two files"},
		{paths: []string{"a/README", "a/readme"}, want: "case-insensitive"},
		{paths: []string{"A/b", "a/c"}, want: "case-insensitive"},
		{paths: []string{"caf\u00e9", "CAFE\u0301"}, want: "case-insensitive"},
	} {
		err := CheckPaths(test.paths)
		if (err == nil) != (test.want == "") || (err != nil && !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%.60q gives %v, want %q", test.paths[:min(len(test.paths), 2)], err, test.want)
		}
	}
}

func TestChangesOfFiles(t *testing.T) {
	one, two := v1.Hash{Algorithm: "sha256", Hex: "1"}, v1.Hash{Algorithm: "sha256", Hex: "2"}

	var changes Changes
	changes.AddFiles(
		[]File{{Path: "gone"}, {Path: "edited", Digest: one}, {Path: "run"}, {Path: "same"}},
		[]File{
			{Path: "new"}, {Path: "edited", Digest: two}, {Path: "run", Executable: true}, {Path: "same"},
			{Path: "bin/amd64/imgprep", IsPacker: true},
		})

	want := []string{"~ files/edited sha256:1 -> sha256:2", "~ files/run 644 -> 755", "- files/gone", "+ files/new"}
	if got := changes.Lines(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
