package load

import (
	"context"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/runtime"
)

// Pruned is what a prune did, or in a dry run would do.
type Pruned struct {
	Node     node.Info `json:"node" yaml:"node"`
	DryRun   bool      `json:"dryRun" yaml:"dryRun"`
	Removed  []string  `json:"removed" yaml:"removed"`
	Unpinned []string  `json:"unpinned" yaml:"unpinned"`
}

// Prune removes the names that imgprep made, that none of the locks holds and that no container
// uses. The node's sandbox image always stays.
func Prune(ctx context.Context, rt runtime.Runtime, keep []*lock.Lock, dryRun bool) (*Pruned, error) {
	out := &Pruned{Node: rt.Info(), DryRun: dryRun, Removed: []string{}, Unpinned: []string{}}
	loaded, err := rt.Owned(ctx)
	if err != nil {
		return nil, err
	}
	state, err := rt.State(ctx)
	if err != nil {
		return nil, err
	}
	keptNames := map[string]bool{ref.Split(out.Node.Sandbox).Key(): true}
	for _, l := range keep {
		for _, img := range l.Images {
			keptNames[ref.Split(img.Name).Key()] = true
		}
	}
	// A digest name or an ID stays for as long as a tag of the same image does.
	going := func(name string) bool {
		return !keptNames[name] && slices.ContainsFunc(loaded, func(l runtime.OwnedName) bool { return l.Name == name && !l.PinOnly })
	}
	stays := func(l runtime.OwnedName) bool {
		name := ref.Split(l.Name)
		isID := node.ID(l.Name) != ""
		return keptNames[l.Name] || (isID || name.Digest != "") && slices.ContainsFunc(state.Images, func(img node.StoredImage) bool {
			return img.ID == l.ID && slices.ContainsFunc(img.Names, func(other string) bool {
				return keptNames[other] && ref.Split(other).Repo == name.Repo || isID && !going(other)
			})
		})
	}
	gone := slices.DeleteFunc(slices.Clone(loaded), stays)
	slices.SortFunc(gone, func(a, b runtime.OwnedName) int { return strings.Compare(a.Name, b.Name) })
	for _, l := range gone {
		if l.PinOnly {
			out.Unpinned = append(out.Unpinned, l.Name)
		} else if node.ID(l.Name) == "" {
			out.Removed = append(out.Removed, l.Name)
		}
	}
	if dryRun {
		return out, nil
	}
	return out, rt.Remove(ctx, gone)
}
