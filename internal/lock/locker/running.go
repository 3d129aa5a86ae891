package locker

import (
	"context"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// runningDigest returns the digest at which to lock an image that runs at the given one. CRI-O may report that of one
// platform, so the tag's index is taken as long as it lists that digest.
func (l *lookup) runningDigest(ctx context.Context, stated string) (v1.Hash, error) {
	running, err := v1.NewHash(stated)
	if err != nil {
		return running, err
	}

	walker := oci.Walker{Source: l.Source, Name: l.entry.Origin()}
	top, err := walker.Manifest(ctx, running)
	if whyAbsent(err) != "" {
		err = hint.Wrap(err).Hint("the key running has it at %s; remove that digest to follow its tag", running)
	}
	if err != nil || top.MediaType.IsIndex() {
		return running, err
	}

	tagged, err := l.Source.Resolve(ctx, l.entry.Origin())
	if err == nil {
		top, err = walker.Manifest(ctx, tagged)
	}
	if whyAbsent(err) != "" {
		return running, nil
	}
	if err != nil {
		return running, err
	}

	entries, _ := oci.Successors(top) // A malformed document lists nothing.
	if slices.ContainsFunc(entries, func(entry v1.Descriptor) bool { return entry.Digest == running }) {
		return tagged, nil
	}
	return running, nil
}

// narrowToBuilt keeps a node from needing a running image that is not built for its architecture.
func (l *lookup) narrowToBuilt(variants []oci.Variant) {
	if len(l.running.Arch) == 0 || len(variants) == len(l.draft.Arch) {
		return
	}

	l.entry.OnlyOn = nil
	for _, variant := range variants {
		l.entry.OnlyOn = append(l.entry.OnlyOn, variant.Arch)
	}
}
