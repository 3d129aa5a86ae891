package lock

import (
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/resolver"
)

// This file takes several locks together.

// Given is a lock, with what messages call its file.
type Given struct {
	File string
	*Lock
}

// ConflictError is a name to which two bundles give different content.
type ConflictError struct {
	Name, First, Second string
}

func (e *ConflictError) Error() string {
	return fmt.Sprintf("%s and %s have different content named %s", e.First, e.Second, e.Name)
}

// family tells which of some locks build on which.
type family struct {
	given []Given
	ids   []Identity
}

func newFamily(given []Given) family {
	f := family{given: given}
	for _, g := range given {
		f.ids = append(f.ids, g.Identity())
	}
	return f
}

// basesOf returns those that a delta builds on, at any remove, the earliest first. A delta of format 1 or 2 tells only
// its base's versions.
func (f family) basesOf(i int, seen map[int]bool) (bases []int) {
	seen[i] = true
	delta := f.given[i]
	for j, other := range f.given {
		isNamed := slices.ContainsFunc(delta.Base, func(base Identity) bool { return base.ID == f.ids[j].ID })
		mayBe := delta.Base == nil && delta.Since != nil && slices.Equal(delta.Since, other.AsBase())
		if !seen[j] && (isNamed || mayBe) {
			bases = append(append(bases, f.basesOf(j, seen)...), j)
		}
	}
	return bases
}

// follows reports whether the later is a delta that replaces the earlier, and so may move its tags.
func (f family) follows(later, earlier int) bool {
	return f.ids[later].Name == f.ids[earlier].Name && slices.Contains(f.basesOf(later, map[int]bool{}), earlier)
}

// Order returns the indexes of the locks, with each delta after its bases.
func Order(given []Given) (order []int) {
	f, seen := newFamily(given), map[int]bool{}
	for i := range given {
		if !seen[i] {
			order = append(append(order, f.basesOf(i, seen)...), i)
		}
	}
	return order
}

// Merge returns a lock that asks for all that the given ones do. Where a delta has moved a tag of its base, the delta
// counts. Any other name with two contents is a *ConflictError.
func Merge(given []Given) (*Lock, error) {
	if len(given) == 1 {
		return given[0].Lock, nil
	}

	merged := mergeSettings(given)
	f, places, from := newFamily(given), map[string]int{}, map[string][]int{}
	var entries []Entry
	for _, i := range Order(given) {
		for _, entry := range given[i].Entries() {
			place, isTaken := places[entry.Name]
			isRival := func(j int) bool { return !f.follows(i, j) }
			switch rival := slices.IndexFunc(from[entry.Name], isRival); {
			case !isTaken:
				places[entry.Name], entries = len(entries), append(entries, entry)
			case entries[place].AgreesWith(entry):
				entries[place] = entries[place].with(entry)
			case rival >= 0:
				return nil, conflict(entry.Name, given[from[entry.Name][rival]], given[i])
			default:
				entries[place], from[entry.Name] = entry, nil
			}
			from[entry.Name] = append(from[entry.Name], i)
		}
	}

	merged.SetEntries(entries)
	merged.LeftOut = slices.DeleteFunc(merged.LeftOut, func(left LeftOut) bool {
		_, isHeld := places[left.Name]
		return isHeld
	})
	merged.Sort()
	return merged, nil
}

func conflict(name string, first, second Given) error {
	return hint.Wrap(&ConflictError{Name: name, First: first.File, Second: second.File}).
		Hint("leave out the older one, or pack both with the same image").No()
}

// AgreesWith reports whether two entries of one name can both hold. Images may be of different indexes.
func (e Entry) AgreesWith(other Entry) bool {
	if e.IsArtifact() || other.IsArtifact() {
		return e.Digest == other.Digest
	}
	return !slices.ContainsFunc(e.Platforms, func(own Platform) bool {
		theirs, inBoth := other.For(own.Arch)
		return inBoth && theirs.Config != own.Config
	})
}

// with returns an entry that is needed wherever either is.
func (e Entry) with(other Entry) Entry {
	if isMoreNeeded := other.need() > e.need(); isMoreNeeded {
		e, other = other, e
	}
	if (e.Component == resolver.Extra) != (other.Component == resolver.Extra) {
		e.Also = other.Component
	}
	for _, platform := range other.Platforms {
		if _, inBoth := e.For(platform.Arch); !inBoth {
			e.Platforms = append(slices.Clip(e.Platforms), platform)
		}
	}

	e.Required, e.HasPullSecret = e.Required || other.Required, e.HasPullSecret || other.HasPullSecret
	e.MayLackSpellings = e.MayLackSpellings || other.MayLackSpellings
	e.OnlyOn, e.Kubernetes = widest(e.OnlyOn, other.OnlyOn), widest(e.Kubernetes, other.Kubernetes)
	e.Reasons, e.Spellings = set.Add(e.Reasons, other.Reasons...), set.Add(e.Spellings, other.Spellings...)
	e.Workloads = set.Add(e.Workloads, other.Workloads...)
	e.PulledAlwaysBy = set.Add(e.PulledAlwaysBy, other.PulledAlwaysBy...)
	return e
}

// need is higher for an entry that more nodes must have.
func (e Entry) need() (rank int) {
	for _, isSo := range []bool{e.Component != resolver.Sandbox, e.Component.RunsOn(resolver.Worker), e.Required} {
		if isSo {
			rank++
		}
	}
	return rank
}

// widest joins two lists of which an empty one stands for all.
func widest(a, b []string) []string {
	if len(a) == 0 || len(b) == 0 {
		return nil
	}
	return set.Add(a, b...)
}

// mergeSettings takes the request of the last lock of Kubernetes. Each lock's own patterns have done their work, and
// only those that all have go on to accept doubts.
func mergeSettings(given []Given) *Lock {
	main := given[0]
	for _, i := range Order(given) {
		if !given[i].AddOnsOnly() {
			main = given[i]
		}
	}

	merged := &Lock{FormatVersion: FormatVersion, Request: main.Request, Role: main.Role, Arch: commonArches(given)}
	for _, g := range given {
		if g.AddOnsOnly() == main.AddOnsOnly() {
			merged.addVersions(g.Lock)
		}
		if !g.AddOnsOnly() && g.Role == resolver.Worker {
			merged.Role = g.Role
		}
		merged.Request.Accept = slices.DeleteFunc(slices.Clone(merged.Request.Accept), func(pattern string) bool {
			return !slices.Contains(g.Request.Accept, pattern)
		})
		merged.Request.Exclude = set.Add(merged.Request.Exclude, g.Request.Exclude...)
		merged.Charts, merged.Files = set.Add(merged.Charts, g.Charts...), set.Add(merged.Files, g.Files...)
		merged.Doubts, merged.Accepted = set.Add(merged.Doubts, g.Doubts...), set.Add(merged.Accepted, g.Accepted...)
		merged.LeftOut = set.Add(merged.LeftOut, g.LeftOut...)
	}
	return merged
}

// addVersions keeps the pairs in the order of an upgrade.
func (l *Lock) addVersions(other *Lock) {
	for i, text := range other.Kubernetes {
		version, _ := release.ParseVersion(text) // One that is malformed comes first.
		place, isThere := slices.BinarySearchFunc(l.Kubernetes, version, func(own string, v release.Version) int {
			parsed, _ := release.ParseVersion(own)
			return parsed.Cmp(v)
		})
		if !isThere {
			l.Kubernetes = slices.Insert(l.Kubernetes, place, text)
			l.Kubeadm = slices.Insert(l.Kubeadm, place, other.Kubeadm[i])
		}
	}
}

// commonArches are those for which there is a bundle of each name.
func commonArches(given []Given) (arches []string) {
	byName := map[string][]string{}
	for _, g := range given {
		arches, byName[g.Name()] = set.Sorted(arches, g.Arch), append(byName[g.Name()], g.Arch...)
	}
	for _, own := range byName {
		arches = slices.DeleteFunc(arches, func(arch string) bool { return !slices.Contains(own, arch) })
	}
	return arches
}
