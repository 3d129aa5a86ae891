package publish

import (
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry/push"
	"github.com/imgprep/imgprep/internal/lock"
)

// This file lists what a push writes.

func uploadsOf(placed []Placed, bundles *bundle.Set) []push.Upload {
	named, moved := byName(bundles.Members()), movedManifests(bundles)

	var uploads []push.Upload
	for i, img := range placed {
		isSame := func(other Placed) bool { return other.Name == img.Name && other.To == img.To }
		if slices.ContainsFunc(placed[:i], isSame) {
			continue
		}

		uploads = append(uploads,
			push.Upload{Image: img.Image, To: img.To, TagsManifest: img.TagsManifest, Succeeds: moved[img.Name]})
		if img.To.Digest != "" {
			uploads = append(uploads, byDigest(img.Member, img.To.Repo))
		}

		// Each bundle's lock names its own index, and not the one that joins their platforms.
		for _, own := range named[img.Name] {
			if own.PackedDigest() != img.PackedDigest() {
				uploads = append(uploads, byDigest(own, img.To.Repo))
			}
		}
	}
	return uploads
}

// byDigest gives an image that is named by digest a tag of its own. A registry may collect a manifest that no tag leads
// to, and the image's usual tag may move.
func byDigest(img lock.Member, repository string) push.Upload {
	to := ref.Name{Repo: repository, Digest: img.PackedDigest()}
	if img.Ref.Digest != "" {
		to.Tag = "digest-" + strings.TrimPrefix(to.Digest, "sha256:")
	}
	return push.Upload{Image: img.Image, To: to}
}

// movedManifests returns, for each name that a delta moves, the manifests that its bases have under it.
func movedManifests(bundles *bundle.Set) map[string][]v1.Hash {
	moved := map[string][]v1.Hash{}
	for _, b := range bundles.Bundles {
		for _, member := range b.Members {
			if !bundles.IsMoved(b, member.Name) {
				continue
			}
			for _, manifest := range member.Graph().Manifests() {
				moved[member.Name] = append(moved[member.Name], manifest.Digest)
			}
		}
	}
	return moved
}
