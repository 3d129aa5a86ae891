package push

// This file decides what a tag is to point at, given what it points at now.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/containerd/platforms"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
)

// attestsAnnotation is how BuildKit ties an attestation to its platform's manifest.
const attestsAnnotation = "vnd.docker.reference.digest"

// planTag reads an image's tag. A tag that is right already gets no write, since some registries refuse any write to
// a tag that exists. Otherwise the tag keeps its other platforms.
func (p *pusher) planTag(ctx context.Context, img *image) error {
	if img.root, img.tag = img.packed, ""; img.To.Tag == "" {
		return nil
	}

	current, err := img.repo.Tagged(ctx, img.To.Tag)
	img.tagged = current.Digest

	switch {
	case errors.Is(err, oci.ErrNotFound), errors.Is(err, oci.ErrSchema1):
		img.pointTagAt(img.packed)
		return nil
	case errors.Is(err, reghttp.ErrWithheld):
		return p.planWithheldTag(ctx, img, err)
	case err != nil:
		return fmt.Errorf("its tag cannot be read, and may have other platforms: %w", err)
	case current.Digest == img.packed.Digest:
		return nil
	case len(img.Image.Variants) == 0, // An artifact has no platforms to keep.
		img.Image.NamedArch != "": // Its config may name another architecture, and the name has only one.
		img.pointTagAt(img.packed)
		return p.mayReplace(img, current.Digest)
	}

	theirs, err := p.workingEntries(ctx, img.repo, current)
	if err != nil {
		return fmt.Errorf("what its tag points at now cannot be read: %w", err)
	}

	replaced, err := img.merge(theirs)
	if err == nil && replaced != nil {
		return p.mayReplace(img, replaced.Digest)
	}
	return err
}

func (p *pusher) mayReplace(img *image, old v1.Hash) error {
	if p.Replaces || slices.Contains(img.Succeeds, old) {
		return nil
	}
	return replacing(old.String())
}

// planWithheldTag is for a tag that exists, and that the registry's policy keeps from being read. If the registry has
// the image, an earlier push has tagged it.
func (p *pusher) planWithheldTag(ctx context.Context, img *image, refusal error) error {
	img.tagged = img.packed.Digest

	isThere, err := img.repo.HasManifest(ctx, img.packed.Digest)
	switch {
	case err != nil, img.hasWritten:
		return err
	case p.Replaces:
		img.pointTagAt(img.packed)
		return nil
	case !isThere:
		return replacing("which the registry's policy does not allow reading")
	default:
		img.withheld = refusal
		return nil
	}
}

func (img *image) pointTagAt(root *oci.Content) {
	img.root, img.tag, img.tagged = root, img.To.Tag, root.Digest
}

// workingEntries returns the entries of what a tag points at now, less those whose manifests are gone.
func (p *pusher) workingEntries(
	ctx context.Context, repo *registry.Repository, top oci.Document,
) ([]v1.Descriptor, error) {
	if !top.MediaType.IsIndex() {
		graph, err := oci.Walker{Source: repo}.Graph(ctx, top)
		if err != nil {
			return nil, err
		}
		err = json.Unmarshal(graph.Successors[0].Bytes, &top.Platform) // The config has the platform.
		return []v1.Descriptor{top.Descriptor}, err
	}

	entries, err := oci.Successors(top)
	if err != nil {
		return nil, err
	}
	working, lost, err := splitByPresence(ctx, repo, entries)
	for _, entry := range lost {
		p.Client.Warn("%s has lost its manifest for %s, "+
			"so the tag cannot keep that platform", repo.Path, entry.Platform)
	}
	return working, err
}

// splitByPresence finds the entries whose manifests are gone, since a registry would refuse an index with them.
func splitByPresence(
	ctx context.Context, repo *registry.Repository, entries []v1.Descriptor,
) (present, lost []v1.Descriptor, err error) {
	for _, entry := range entries {
		found, err := repo.HasManifest(ctx, entry.Digest)
		switch {
		case err != nil:
			return nil, nil, err
		case found:
			present = append(present, entry)
		default:
			lost = append(lost, entry)
		}
	}
	return present, lost, nil
}

// merge points the tag at the image's entries and at those of theirs that these do not replace. It leaves the tag
// alone if theirs will do. It returns the first of theirs that gives way and is not in Succeeds, or nil.
func (img *image) merge(theirs []v1.Descriptor) (replaced *v1.Descriptor, err error) {
	ours := []v1.Descriptor{img.Image.Variants[0].Manifest.Descriptor}
	if img.packed.MediaType.IsIndex() {
		if ours, err = oci.Successors(img.packed.Document); err != nil {
			return nil, err
		}
	}

	isSucceeded := func(entry v1.Descriptor) bool { return slices.Contains(img.Succeeds, entry.Digest) }
	guarded := slices.DeleteFunc(slices.Clone(theirs), isSucceeded)
	kept, replaced := keptEntries(ours, theirs), firstReplaced(ours, guarded)
	lacksOurs := slices.ContainsFunc(ours, func(entry v1.Descriptor) bool { return !offers(theirs, entry) })
	isUpstreams := img.packed.Digest == img.Image.Top.Digest
	// Their index of just the same manifest has a digest that nobody signed.
	hidesSignature := img.TagsManifest && len(theirs) == 1

	switch {
	case len(kept) == 0 && (lacksOurs || isUpstreams || hidesSignature):
		img.pointTagAt(img.packed)
		return replaced, nil
	case !lacksOurs:
		return nil, nil
	}

	index := v1.IndexManifest{SchemaVersion: 2, MediaType: types.DockerManifestList, Manifests: append(ours, kept...)}
	isNotDockers := func(entry v1.Descriptor) bool { return entry.MediaType != types.DockerManifestSchema2 }
	if slices.ContainsFunc(index.Manifests, isNotDockers) {
		index.MediaType = types.OCIImageIndex
	}

	data, err := json.Marshal(index)
	// The image's own index is written too, for the pods that name it by digest.
	img.pointTagAt(oci.NewContent(oci.NewDocument(index.MediaType, data), img.packed))
	return replaced, err
}

func firstReplaced(ours, theirs []v1.Descriptor) *v1.Descriptor {
	for _, entry := range theirs {
		isRival := func(own v1.Descriptor) bool { return isSamePlatform(own, entry) }
		isOtherImage := entry.Annotations[attestsAnnotation] == "" && !oci.Lists(ours, entry.Digest)
		if isOtherImage && slices.ContainsFunc(ours, isRival) {
			return &entry
		}
	}
	return nil
}

// offers reports whether a pull for an entry's platform, which takes the first that fits, gets that entry.
func offers(entries []v1.Descriptor, want v1.Descriptor) bool {
	if want.Platform == nil || want.Annotations[attestsAnnotation] != "" {
		return oci.Lists(entries, want.Digest)
	}

	first := slices.IndexFunc(entries, func(entry v1.Descriptor) bool { return isSamePlatform(entry, want) })
	return first >= 0 && entries[first].Digest == want.Digest
}

// keptEntries are those of their entries for which ours have no replacement, with their attestations.
func keptEntries(ours, theirs []v1.Descriptor) []v1.Descriptor {
	var kept []v1.Descriptor
	for _, entry := range theirs {
		replaces := func(own v1.Descriptor) bool { return own.Digest == entry.Digest || isSamePlatform(own, entry) }
		if entry.Annotations[attestsAnnotation] == "" && !slices.ContainsFunc(ours, replaces) {
			kept = append(kept, entry)
		}
	}

	for _, entry := range theirs {
		attested, _ := v1.NewHash(entry.Annotations[attestsAnnotation]) // No entry has the zero digest.
		if oci.Lists(kept, attested) {
			kept = append(kept, entry)
		}
	}
	return kept
}

func isSamePlatform(a, b v1.Descriptor) bool {
	name := func(p *v1.Platform) string {
		platform := platforms.Platform{OS: p.OS, Architecture: p.Architecture, Variant: p.Variant}
		return platforms.Format(platforms.Normalize(platform)) + " " + p.OSVersion
	}
	return a.Platform != nil && b.Platform != nil && name(a.Platform) == name(b.Platform)
}
