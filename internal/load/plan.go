package load

import (
	"context"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/resolver"
)

// candidate is an image that is to be on the node, with what the load does to it.
type candidate struct {
	runtime.Import
	component resolver.Component
	// aliasOf is the bundled image's name, if this one only borrows its content.
	aliasOf string

	action Action
	// replaces is the ID that the name has, if that is other content.
	replaces string
	// pinned is what the load expects at first, and what the runtime says once the image is confirmed.
	pinned bool
}

// checkArch requires a bundle of each name for the node.
func (l *loader) checkArch() error {
	if slices.Contains(l.want.Arch, l.node.Arch) {
		return nil
	}

	other := l.given[slices.IndexFunc(l.given, func(g given) bool { return !slices.Contains(g.Arch, l.node.Arch) })]
	return hint.Errorf("%s is for %s, and this node is %s", other.File, strings.Join(other.Arch, " and "), l.node.Arch).
		Hint("pack again with --arch %s", l.node.Arch).
		No()
}

// chooseImages takes the demanded images of the node's architecture and role that the runtime can name. The verdict
// tells of a name by digest that it cannot, unless the node has pulled that.
func (l *loader) chooseImages() {
	demanded := map[string]lock.Entry{}
	for _, want := range l.want.Images {
		demanded[want.Name] = want.Entry
	}

	for _, member := range l.bundles.Members() {
		entry, isDemanded := demanded[member.Name]
		variant, isBuilt := member.Variant(l.node.Arch)
		isNeeded := (isDemanded && entry.Component.RunsOn(l.want.Role)) || l.isSandbox(member.Ref)
		canBeNamed := member.Ref.Digest == "" || l.can.DigestNames
		isTaken := slices.ContainsFunc(l.candidates, func(img candidate) bool { return img.Ref == member.Ref })
		if !isBuilt || !isNeeded || !canBeNamed || isTaken {
			continue
		}

		if !isDemanded {
			entry = member.Entry
		}
		img := runtime.Import{Ref: member.Ref, Top: member.Top, Variant: variant, Pin: l.needsPin(entry)}
		l.candidates = append(l.candidates, candidate{Import: img, component: entry.Component})
	}
}

// planActions works out what the load will do to each name. It must come before the load.
func (l *loader) planActions(ctx context.Context, work *runtime.Work) error {
	for i := range l.candidates {
		img := &l.candidates[i]
		stored, err := l.rt.Lookup(ctx, img.Ref.Key())
		if err != nil {
			return err
		}

		img.pinned = img.Pin && l.can.Pins
		switch {
		case work.Current[img.Name()]:
			img.action = Unchanged
		case stored == nil:
			img.action = Added
		case img.Is(stored):
			img.action = Updated
		default:
			img.action, img.replaces = Replaced, stored.ID
		}
	}
	return nil
}
