package lock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// Changes is what differs between two locks. Diff leaves no list nil, so that JSON has [] and not null.
type Changes struct {
	Settings []Change `json:"settings" yaml:"settings"` // versions, architectures, role, charts
	Added    []string `json:"added" yaml:"added"`
	Removed  []string `json:"removed" yaml:"removed"`
	Changed  []Change `json:"changed" yaml:"changed"`
	// Unconfirmed says of each side that is a binary delta what only its base can confirm. It is no difference.
	Unconfirmed []string `json:"unconfirmed,omitempty" yaml:"unconfirmed,omitempty"`
}

// Change is one thing with two values.
type Change struct {
	Name  string `json:"name" yaml:"name"`
	Field string `json:"field,omitempty" yaml:"field,omitempty"` // tag, digest, required, arch or signatures
	From  string `json:"from" yaml:"from"`
	To    string `json:"to" yaml:"to"`

	// showsField: the values alone do not tell what has changed.
	showsField bool
}

// Diff compares two locks, but for their files. Digests count where both sides have them. An optional image that
// one side left out is no difference from a draft that lists it.
func Diff(from, to *Lock) Changes {
	changes := Changes{
		Settings: changedSettings(from, to),
		Added:    onlyIn(to, from),
		Removed:  onlyIn(from, to),
		Changed:  changedImages(from, to),
	}
	changes.pairTags()
	return changes
}

func changedSettings(from, to *Lock) []Change {
	settings := []Change{
		{Name: "addons-only", From: fmt.Sprint(from.AddOnsOnly()), To: fmt.Sprint(to.AddOnsOnly())},
		{Name: "kubernetes", From: versionsOrNone(from.Kubernetes), To: versionsOrNone(to.Kubernetes)},
		{Name: "kubeadm", From: versionsOrNone(from.Kubeadm), To: versionsOrNone(to.Kubeadm)},
		{Name: "arch", From: strings.Join(from.Arch, ","), To: strings.Join(to.Arch, ",")},
		{Name: "role", From: string(from.Role), To: string(to.Role)},
		{Name: "signatures", From: from.signatureSetting(), To: to.signatureSetting()},
	}

	for _, chart := range slices.Concat(from.Charts, to.Charts) {
		name := chart.Chart
		change := Change{Name: "chart " + name, From: from.versionsOf(name), To: to.versionsOf(name)}
		settings = set.Add(settings, change)
	}
	return slices.DeleteFunc(settings, func(setting Change) bool { return setting.From == setting.To })
}

func (l *Lock) versionsOf(name string) string {
	var versions []string
	for _, chart := range l.Charts {
		if chart.Chart == name {
			versions = append(versions, chart.Version+"@"+chart.Digest)
		}
	}
	return versionsOrNone(versions)
}

func versionsOrNone(versions []string) string { return cmp.Or(strings.Join(versions, ","), "none") }

// onlyIn returns the names of side's images and artifacts that other lacks.
func onlyIn(side, other *Lock) []string {
	names := []string{}
	for _, entry := range side.Entries() {
		if _, inBoth := other.Find(entry.Name); inBoth {
			continue
		}

		isPlannedCover := !entry.Required && !entry.HasDigest()
		if isPlannedCover && other.leavesOut(entry.Name) {
			continue
		}
		names = append(names, entry.Name)
	}
	return names
}

func (l *Lock) leavesOut(name string) bool {
	return slices.ContainsFunc(l.LeftOut, func(left LeftOut) bool { return left.Name == name })
}

// HasDigest is false for an image of a draft.
func (e Entry) HasDigest() bool {
	return e.Digest != v1.Hash{}
}

// changedImages compares the images that both sides have.
func changedImages(from, to *Lock) []Change {
	changed := []Change{}
	for _, before := range from.Entries() {
		after, inBoth := to.Find(before.Name)
		if !inBoth {
			continue
		}

		if before.HasDigest() && after.HasDigest() && before.Digest != after.Digest {
			changed = append(changed, Change{
				Name: before.Name, Field: "digest", From: before.Digest.String(), To: after.Digest.String(),
			})
		}
		if before.Required != after.Required {
			changed = append(changed, Change{
				Name: before.Name, Field: "required", From: Need(before.Required), To: Need(after.Required),
			})
		}
		if !slices.Equal(before.OnlyOn, after.OnlyOn) || before.WholeIndex != after.WholeIndex {
			changed = append(changed, Change{
				Name: before.Name, Field: "arch", From: from.archesOf(before), To: to.archesOf(after),
			})
		}
		changed = append(changed, changedSignatures(before, after)...)
	}
	return changed
}

func (l *Lock) archesOf(entry Entry) string {
	if entry.WholeIndex {
		return ref.AllArches
	}
	return cmp.Or(strings.Join(entry.OnlyOn, ","), strings.Join(l.Arch, ","))
}

// pairTags turns the one removal and the one addition of a repository into a change of tag.
func (c *Changes) pairTags() {
	removed := tagsByRepository(c.Removed)
	added := tagsByRepository(c.Added)
	isRetagged := func(name string) bool {
		repo := ref.Split(name).Repo
		return len(removed[repo]) == 1 && len(added[repo]) == 1
	}

	for _, name := range c.Removed {
		if isRetagged(name) {
			repo := ref.Split(name).Repo
			c.Changed = append(c.Changed, Change{Name: repo, Field: "tag", From: removed[repo][0], To: added[repo][0]})
		}
	}

	c.Removed = slices.DeleteFunc(c.Removed, isRetagged)
	c.Added = slices.DeleteFunc(c.Added, isRetagged)
}

// tagsByRepository groups what follows the repository in each name: a tag, a digest, or both.
func tagsByRepository(names []string) map[string][]string {
	tags := map[string][]string{}
	for _, name := range names {
		repo := ref.Split(name).Repo
		tag := strings.TrimLeft(strings.TrimPrefix(name, repo), ":@")
		tags[repo] = append(tags[repo], tag)
	}
	return tags
}

// NeedInText is Need for a reader.
func NeedInText(required bool) string {
	if required {
		return "required"
	}
	return "optional"
}

// Need is the value that JSON and YAML have for a required image, or for one that is not.
func Need(required bool) string {
	if required {
		return "required"
	}
	return "cover"
}

// Empty reports whether nothing differs.
func (c Changes) Empty() bool {
	return len(c.Settings)+len(c.Added)+len(c.Removed)+len(c.Changed) == 0
}

// Lines writes each change on a line.
func (c Changes) Lines() []string {
	var lines []string
	for _, change := range slices.Concat(c.Settings, c.Changed) {
		if change.Field == "required" && !change.showsField {
			change.From, change.To = NeedInText(change.From == Need(true)), NeedInText(change.To == Need(true))
		}
		if change.showsField {
			change.Name += " " + change.Field + ":"
		}
		lines = append(lines, fmt.Sprintf("~ %s %s -> %s", change.Name, change.From, change.To))
	}
	for _, name := range c.Removed {
		lines = append(lines, "- "+name)
	}
	for _, name := range c.Added {
		lines = append(lines, "+ "+name)
	}
	return lines
}
