package load

import (
	"cmp"
	"context"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/load/record"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/resolver"
)

// Pruned is what a prune did, or in a dry run would do.
type Pruned struct {
	Node     node.Info `json:"node" yaml:"node"`
	DryRun   bool      `json:"dryRun" yaml:"dryRun"`
	Removed  []string  `json:"removed" yaml:"removed"`
	Unpinned []string  `json:"unpinned" yaml:"unpinned"`
	// Spared are names that an earlier release loaded, and that these bundles have no successor of.
	Spared   []string `json:"spared,omitempty" yaml:"spared,omitempty"`
	Warnings []string `json:"warnings,omitempty" yaml:"warnings,omitempty"`
}

// PruneOptions are the options of Prune.
type PruneOptions struct {
	DryRun bool
	// Assumed is the bundle that is kept, if the user did not name it.
	Assumed string
	// All goes beyond the names of the bundles that are kept.
	All bool
	// Kubernetes, if set, has the steps that stay of a bundle with several.
	Kubernetes []string
	StateDir   string
}

// Prune removes the names that imgprep made for bundles of the locks' names, that none of the locks holds and that no
// container uses. The node's sandbox image always stays. It removes nothing unless every lock is loaded.
func Prune(ctx context.Context, rt runtime.Runtime, locks []*lock.Lock, o PruneOptions) (*Pruned, error) {
	state, err := rt.State(ctx)
	if err != nil {
		return nil, err
	}
	keep, err := keptOf(locks, o.Kubernetes, state)
	if err != nil {
		return nil, err
	}

	store := record.Of(o.StateDir, rt)
	s := scope{isAll: o.All}
	s.record, _ = store.Read() // It can only spare more.
	for _, k := range keep {
		s.keep = append(s.keep, k.onNode)
	}
	if s.claims, err = rt.Claims(ctx); err != nil {
		return nil, err
	}

	pruned := &Pruned{Node: rt.Info(), DryRun: o.DryRun, Removed: []string{}, Unpinned: []string{}}
	obsolete, err := pruned.choose(ctx, rt, s, state)
	if err != nil {
		return nil, err
	}
	loaded := asLoaded(keep, s.record)
	err = cmp.Or(refuseLossOfKubernetes(s.keep, obsolete), refuseNewerRelease(o.Assumed, s.keep, obsolete),
		requireLoaded(ctx, rt, loaded, obsolete), refuseEarlierBundle(o.Assumed, keep, s))
	if err != nil {
		return nil, err
	}

	// A bundle that is not loaded may be named where nothing would go. It must not become the node's current one.
	if isLoaded := checkLoaded(ctx, rt, loaded, nil) == nil; o.DryRun || !isLoaded {
		return pruned, nil
	}
	if pruned.Warnings, err = recordPrune(ctx, rt, store, s, keep, state); err != nil {
		return nil, err
	}
	return pruned, rt.Remove(ctx, obsolete)
}

// keptOf narrows each lock of Kubernetes that has the versions, and requires that one does.
func keptOf(locks []*lock.Lock, versions []string, state *node.State) (keep []kept, err error) {
	isNarrowed := len(versions) == 0
	for _, l := range locks {
		only, errOwn := l.Only(versions)
		if isNarrowed, err = isNarrowed || errOwn == nil, cmp.Or(err, errOwn); errOwn != nil {
			only = l
		}
		keep = append(keep, kept{given: l, onNode: asPulled(only, state.Arch, state.Images)})
	}
	if !isNarrowed {
		return nil, err
	}
	return keep, nil
}

// choose returns the names that are to go, and lists them.
func (p *Pruned) choose(
	ctx context.Context, rt runtime.Runtime, s scope, state *node.State,
) ([]runtime.OwnedName, error) {
	owned, err := rt.Owned(ctx)
	if err != nil {
		return nil, err
	}

	names := keptNames(s.keep, rt.Info().Sandbox)
	others, unclaimed := s.spared(owned)
	for _, name := range slices.Concat(others, unclaimed) {
		if !names[name] && !slices.Contains(others, name) && ref.Split(name).Digest == "" {
			p.Spared = append(p.Spared, name)
		}
		names[name] = true
	}

	obsolete := slices.DeleteFunc(slices.Clone(owned), newRetention(names, owned, state.Images).keeps)
	slices.SortFunc(obsolete, func(a, b runtime.OwnedName) int { return cmp.Compare(a.Name, b.Name) })
	for _, name := range obsolete {
		switch {
		case name.PinOnly:
			p.Unpinned = append(p.Unpinned, name.Name)
		case !isID(name.Name): // An ID goes with its image, and means nothing to the user.
			p.Removed = append(p.Removed, name.Name)
		}
	}
	return obsolete, nil
}

// asPulled gives Kubernetes' own images the names that they have on a node that pulled them from the site's registry.
// It returns the lock itself for a node that has none of them only under another name.
func asPulled(l *lock.Lock, arch string, images []node.StoredImage) *lock.Lock {
	moved, isMoved := *l, false
	moved.Images = nil

	for _, entry := range l.Images {
		names := namesOnNode(entry, arch, images)
		if entry.Component == resolver.Extra || len(names) == 0 {
			moved.Images = append(moved.Images, entry)
			continue
		}

		if own := ref.Split(entry.Name).Key(); !slices.Contains(names, own) {
			isMoved = true
		}
		for _, entry.Name = range names {
			moved.Images = append(moved.Images, entry)
		}
	}

	if !isMoved {
		return l
	}
	return &moved
}

// namesOnNode returns those of a locked image that differ from the lock's in no more than the repository's start.
func namesOnNode(entry lock.Entry, arch string, images []node.StoredImage) []string {
	own := ref.Split(entry.Name)
	platform, isBuilt := entry.For(arch)

	var names []string
	for _, img := range images {
		for _, text := range img.Names {
			name := ref.Split(text)
			isAlike := name.Program() == own.Program() && name.Tag == own.Tag && name.Digest == own.Digest
			if isBuilt && isAlike && img.ID == platform.Config.Hex {
				names = append(names, name.Key())
			}
		}
	}
	return names
}

// keptNames returns the names that must stay, as a runtime spells them.
func keptNames(locks []*lock.Lock, sandbox string) map[string]bool {
	kept := map[string]bool{ref.Split(sandbox).Key(): true}
	for _, l := range locks {
		for _, entry := range l.Images {
			name := ref.Split(entry.Name)
			kept[name.Key()], kept[name.At(entry.Digest.String())] = true, true // Another lock may have moved the tag.
		}
	}
	return kept
}

// isID tells the record that containerd keeps under an image's ID from a name.
func isID(name string) bool { return node.ID(name) != "" }

// retention decides which of imgprep's names stay on a node.
type retention struct {
	kept map[string]bool
	// removable holds the names that imgprep made, and that are not kept.
	removable map[string]bool
	namesByID map[string][]string
}

func newRetention(kept map[string]bool, owned []runtime.OwnedName, images []node.StoredImage) retention {
	r := retention{kept: kept, removable: map[string]bool{}, namesByID: map[string][]string{}}
	for _, name := range owned {
		r.removable[name.Name] = !name.PinOnly && !kept[name.Name]
	}
	for _, img := range images {
		r.namesByID[img.ID] = append(r.namesByID[img.ID], img.Names...)
	}
	return r
}

// wouldLose reports whether a kept name would go along with another name of its image.
func (r retention) wouldLose(owned runtime.OwnedName, sibling string) bool {
	if !r.kept[sibling] {
		return false
	}

	name := ref.Split(sibling)
	_, isMade := r.removable[sibling]
	isImplied := !isMade && name.Digest != "" && name.Repo == ref.Split(owned.Name).Repo
	return owned.Carries == runtime.CarriesAll || (owned.Carries == runtime.CarriesDigests && isImplied)
}

func (r retention) keeps(owned runtime.OwnedName) bool {
	name := ref.Split(owned.Name)
	siblings := r.namesByID[owned.ID]

	switch {
	case r.kept[owned.Name]:
		return true
	case slices.ContainsFunc(siblings, func(sibling string) bool { return r.wouldLose(owned, sibling) }):
		return true
	case isID(owned.Name):
		// An ID stays for as long as any name of its image does, a foreign one included.
		return slices.ContainsFunc(siblings, func(sibling string) bool { return !r.removable[sibling] })
	case name.Digest != "":
		// A digest name stays with a kept name of the same image in the same repository.
		return slices.ContainsFunc(siblings, func(sibling string) bool {
			return r.kept[sibling] && ref.Split(sibling).Repo == name.Repo
		})
	default:
		return false
	}
}
