package lock

import (
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/phrase"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/resolver"
)

// Changes is what differs between two locks.
type Changes struct {
	Settings []Change `json:"settings" yaml:"settings"` // versions, architectures, role
	Added    []string `json:"added" yaml:"added"`
	Removed  []string `json:"removed" yaml:"removed"`
	Changed  []Change `json:"changed" yaml:"changed"`
}

// Change is one thing with two values.
type Change struct {
	Name  string `json:"name" yaml:"name"`
	Field string `json:"field,omitempty" yaml:"field,omitempty"` // of an image: tag, digest or required
	From  string `json:"from" yaml:"from"`
	To    string `json:"to" yaml:"to"`
}

// Diff compares two locks. Digests count where both sides have them. A cover image that one side
// left out is no difference from a plan that lists it.
func Diff(a, b Outline) Changes {
	c := Changes{Settings: []Change{}, Added: []string{}, Removed: []string{}, Changed: []Change{}}
	for _, s := range []Change{
		{Name: "kubernetes", From: strings.Join(a.Kubernetes, ","), To: strings.Join(b.Kubernetes, ",")},
		{Name: "kubeadm", From: strings.Join(a.Kubeadm, ","), To: strings.Join(b.Kubeadm, ",")},
		{Name: "arch", From: strings.Join(a.Arch, ","), To: strings.Join(b.Arch, ",")},
		{Name: "role", From: string(a.Role), To: string(b.Role)},
	} {
		if s.From != s.To {
			c.Settings = append(c.Settings, s)
		}
	}
	c.Removed, c.Added = append(c.Removed, onlyIn(a, b)...), append(c.Added, onlyIn(b, a)...)
	for _, old := range a.Images {
		now, both := find(b.Images, old.Name)
		if both && old.hasDigest() && now.hasDigest() && old.Digest != now.Digest {
			c.Changed = append(c.Changed, Change{old.Name, "digest", old.Digest.String(), now.Digest.String()})
		}
		if both && old.Required != now.Required {
			c.Changed = append(c.Changed, Change{old.Name, "required", Need(old.Required), Need(now.Required)})
		}
	}
	c.pairTags()
	return c
}

func (img Entry) hasDigest() bool { return img.Digest != v1.Hash{} }

func onlyIn(l, other Outline) (names []string) {
	for _, img := range l.Images {
		_, there := find(other.Images, img.Name)
		leftOut := slices.ContainsFunc(other.LeftOut, func(o LeftOut) bool { return o.Name == img.Name })
		if !there && (!leftOut || img.Required || img.hasDigest()) {
			names = append(names, img.Name)
		}
	}
	return names
}

// pairTags turns the one removal and the one addition of a repository into a change of tag.
func (c *Changes) pairTags() {
	in := func(names []string, repo string) []string {
		return slices.DeleteFunc(slices.Clone(names), func(n string) bool { return ref.Split(n).Repo != repo })
	}
	for _, name := range slices.Clone(c.Removed) {
		repo := ref.Split(name).Repo
		if added := in(c.Added, repo); len(added) == 1 && len(in(c.Removed, repo)) == 1 {
			c.Changed = append(c.Changed, Change{repo, "tag", name[len(repo)+1:], added[0][len(repo)+1:]})
			c.Removed = slices.DeleteFunc(c.Removed, func(n string) bool { return n == name })
			c.Added = slices.DeleteFunc(c.Added, func(n string) bool { return n == added[0] })
		}
	}
}

// Need is the word for a required image, or for one that is not.
func Need(required bool) string {
	if required {
		return "required"
	}
	return "cover"
}

// Empty reports whether nothing differs.
func (c Changes) Empty() bool { return len(c.Lines()) == 0 }

// Lines writes each change on a line.
func (c Changes) Lines() (lines []string) {
	for _, s := range slices.Concat(c.Settings, c.Changed) {
		lines = append(lines, fmt.Sprintf("~ %s %s -> %s", s.Name, s.From, s.To))
	}
	for _, name := range c.Removed {
		lines = append(lines, "- "+name)
	}
	for _, name := range c.Added {
		lines = append(lines, "+ "+name)
	}
	return lines
}

// Stale returns an error that says how the lock differs from a plan, or nil if it pins just that plan.
func (l *Lock) Stale(file string, plan *resolver.Plan) error {
	changes := Diff(l.Outline(), OutlineOf(plan))
	if changes.Empty() {
		return nil
	}
	return hint.Errorf("%s no longer matches the request: %s", file, phrase.Some(changes.Lines(), 6)).Hint("run `imgprep lock`").No()
}
