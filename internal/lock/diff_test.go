package lock

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

func digestOf(digit rune) v1.Hash {
	return v1.Hash{Algorithm: "sha256", Hex: strings.Repeat(string(digit), 64)}
}

func withImages(entries ...Entry) *Lock {
	return &Lock{Images: entries}
}

func withNames(names ...string) *Lock {
	l := &Lock{}
	for _, name := range names {
		l.Images = append(l.Images, Entry{Name: name})
	}
	return l
}

func TestDiff(t *testing.T) {
	one, two := digestOf('1'), digestOf('2')
	leftOut := &Lock{LeftOut: []LeftOut{{Name: "r/a:1"}}}

	for _, test := range []struct {
		name     string
		from, to *Lock
		want     []string
	}{
		{name: "the same", from: withNames("r/a:1"), to: withNames("r/a:1")},
		{
			name: "settings",
			from: &Lock{Kubernetes: []string{"v1"}, Kubeadm: []string{"v2"}, Arch: []string{"arm"}, Role: "x"},
			to:   &Lock{Kubernetes: []string{"v1", "v3"}, Kubeadm: []string{"v4"}, Arch: []string{"386"}, Role: "y"},
			want: []string{"~ kubernetes v1 -> v1,v3", "~ kubeadm v2 -> v4", "~ arch arm -> 386", "~ role x -> y"},
		},
		{name: "another image", from: withNames("r/a:1"), to: withNames("r/b:1"), want: []string{"- r/a:1", "+ r/b:1"}},
		{name: "another tag", from: withNames("r:5/a:1"), to: withNames("r:5/a:2"), want: []string{"~ r:5/a 1 -> 2"}},
		{
			name: "a digest in place of a tag",
			from: withNames("r/a:1"),
			to:   withNames("r/a@" + one.String()),
			want: []string{"~ r/a 1 -> " + one.String()},
		},
		{
			name: "two tags in place of one",
			from: withNames("r/a:1"),
			to:   withNames("r/a:2", "r/a:3"),
			want: []string{"- r/a:1", "+ r/a:2", "+ r/a:3"},
		},
		{
			name: "one tag in place of two",
			from: withNames("r/a:1", "r/a:2"),
			to:   withNames("r/a:3"),
			want: []string{"- r/a:1", "- r/a:2", "+ r/a:3"},
		},
		{
			name: "a moved tag",
			from: withImages(Entry{Name: "r/a:1", Digest: one}),
			to:   withImages(Entry{Name: "r/a:1", Digest: two}),
			want: []string{"~ r/a:1 " + one.String() + " -> " + two.String()},
		},
		{name: "a lock and a plan", from: withImages(Entry{Name: "r/a:1", Digest: one}), to: withNames("r/a:1")},
		{name: "a plan and a lock", from: withNames("r/a:1"), to: withImages(Entry{Name: "r/a:1", Digest: one})},
		{
			name: "a cover image becomes required",
			from: withNames("r/a:1"),
			to:   withImages(Entry{Name: "r/a:1", Required: true}),
			want: []string{"~ r/a:1 optional -> required"},
		},
		{name: "left out, and planned as cover", from: leftOut, to: withNames("r/a:1")},
		{
			name: "left out, and then required",
			from: leftOut,
			to:   withImages(Entry{Name: "r/a:1", Required: true}),
			want: []string{"+ r/a:1"},
		},
		{
			name: "left out, and then found",
			from: leftOut,
			to:   withImages(Entry{Name: "r/a:1", Digest: one}),
			want: []string{"+ r/a:1"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			changes := Diff(test.from, test.to)
			if !slices.Equal(changes.Lines(), test.want) || changes.Empty() != (test.want == nil) {
				t.Errorf("got %q, empty: %t; want %q", changes.Lines(), changes.Empty(), test.want)
			}
		})
	}
}

func TestChangesInJSON(t *testing.T) {
	one, two := digestOf('1'), digestOf('2')
	from := withImages(Entry{Name: "r/a:1"}, Entry{Name: "r/b:1", Digest: one})
	to := withImages(Entry{Name: "r/a:2"}, Entry{Name: "r/b:1", Digest: two, Required: true})
	want := `{"settings":[],"added":[],"removed":[],"changed":[` +
		`{"name":"r/b:1","field":"digest","from":"` + one.String() + `","to":"` + two.String() + `"},` +
		`{"name":"r/b:1","field":"required","from":"cover","to":"required"},` +
		`{"name":"r/a","field":"tag","from":"1","to":"2"}]}`

	if got, err := json.Marshal(Diff(from, to)); err != nil || string(got) != want {
		t.Errorf("got  %s, %v\nwant %s", got, err, want)
	}
}
