package lock

import (
	"cmp"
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
	// ID is set for a lock that was narrowed, and so no longer has its own.
	ID string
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
		f.ids = append(f.ids, Identity{Name: g.Name(), ID: cmp.Or(g.ID, g.Identity().ID)})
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

// forebears returns the bundles that each one builds on. A whole bundle has those of a delta that stands for it.
func (f family) forebears() map[Identity][]Identity {
	forebears := map[Identity][]Identity{}
	for i, id := range f.ids {
		for _, base := range f.basesOf(i, map[int]bool{}) {
			forebears[id] = append(forebears[id], f.ids[base])
		}
	}
	return forebears
}

// Moved returns, for each lock, the names to which a later delta of the same bundle name gives other content. Of two
// that each build on the other, neither is the later.
func Moved(given []Given) [][]string {
	f, moved := newFamily(given), make([][]string, len(given))
	forebears := f.forebears()
	for i, earlier := range f.ids {
		for j, later := range f.ids {
			follows := slices.Contains(forebears[later], earlier) && !slices.Contains(forebears[earlier], later)
			if follows && later.Name == earlier.Name {
				moved[i] = set.Add(moved[i], given[i].movedBy(given[j].Lock)...)
			}
		}
	}
	return moved
}

func (l *Lock) movedBy(later *Lock) (names []string) {
	for _, entry := range l.Entries() {
		next, isKept := later.Find(entry.Name)
		hasOtherManifest := slices.ContainsFunc(entry.Platforms, func(own Platform) bool {
			theirs, inBoth := next.For(own.Arch)
			return inBoth && theirs.Manifest != own.Manifest
		})
		if isKept && (hasOtherManifest || !entry.AgreesWith(next)) {
			names = append(names, entry.Name)
		}
	}
	return names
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
	switch len(given) {
	case 0:
		return &Lock{FormatVersion: FormatVersion}, nil
	case 1:
		return given[0].Lock, nil
	}

	moved, places := Moved(given), map[string]int{}
	var entries []Entry
	var holders [][]Given                             // of each entry
	for _, i := range slices.Backward(Order(given)) { // A delta's index counts before its base's.
		for _, entry := range given[i].Entries() {
			switch place, isTaken := places[entry.Name]; {
			case slices.Contains(moved[i], entry.Name):
			case !isTaken:
				places[entry.Name] = len(entries)
				entries, holders = append(entries, entry), append(holders, []Given{given[i]})
			case entries[place].AgreesWith(entry):
				entries[place], holders[place] = entries[place].with(entry), append(holders[place], given[i])
			default:
				return nil, conflict(entry, given[i], holders[place])
			}
		}
	}

	merged := mergeSettings(given)
	merged.SetEntries(entries)
	merged.LeftOut = slices.DeleteFunc(merged.LeftOut, func(left LeftOut) bool {
		_, isHeld := places[left.Name]
		return isHeld
	})
	merged.Sort()
	return merged, nil
}

// conflict names, of the others that have an entry's name, one that disagrees with it.
func conflict(entry Entry, holder Given, others []Given) error {
	rival := slices.IndexFunc(others, func(other Given) bool {
		theirs, _ := other.Find(entry.Name)
		return !theirs.AgreesWith(entry)
	})
	return hint.Wrap(&ConflictError{Name: entry.Name, First: holder.File, Second: others[max(rival, 0)].File}).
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
		merged.Request.Accept = slices.DeleteFunc(slices.Clone(merged.Request.Accept), func(pattern string) bool {
			return !slices.Contains(g.Request.Accept, pattern)
		})
		merged.Request.Exclude = set.Add(merged.Request.Exclude, g.Request.Exclude...)
		merged.Charts, merged.Files = set.Add(merged.Charts, g.Charts...), set.Add(merged.Files, g.Files...)
		merged.Doubts, merged.Accepted = set.Add(merged.Doubts, g.Doubts...), set.Add(merged.Accepted, g.Accepted...)
		merged.LeftOut = set.Add(merged.LeftOut, g.LeftOut...)
	}
	merged.mergeRoles(given)
	return merged
}

// mergeRoles demands a control plane if any lock of Kubernetes does, and doubts each version that only has workers.
func (l *Lock) mergeRoles(given []Given) {
	var whole []string
	for _, g := range given {
		if !g.AddOnsOnly() && g.Role != resolver.Worker {
			l.Role, whole = g.Role, append(whole, g.Kubernetes...)
		}
	}
	for _, version := range l.Kubernetes {
		if len(whole) > 0 && !slices.Contains(whole, version) {
			l.Doubts = append(l.Doubts, Doubt{
				Subject: version, What: "the bundles for " + version + " have only a worker's images",
				Fix: "on a control-plane node, add a bundle that was packed without --role worker",
			})
		}
	}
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
