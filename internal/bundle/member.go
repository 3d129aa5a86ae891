package bundle

import (
	"context"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/ref"
)

// Member is one image of a bundle: its entry in the lock, with the documents that the entry points at.
type Member struct {
	lock.Entry
	oci.Image
}

// PlatformOf is what a lock records of a variant.
func PlatformOf(v oci.Variant) lock.Platform {
	p := lock.Platform{Arch: v.Arch, Manifest: v.Manifest.Digest, Config: v.Config.Digest}
	for _, layer := range v.Layers {
		p.Size += layer.Size
	}
	return p
}

// ReadMember reads a locked image's documents, and checks that they say what the lock says.
func ReadMember(ctx context.Context, src oci.Source, entry lock.Entry) (Member, error) {
	img, err := oci.ReadTop(ctx, src, ref.Split(entry.Name), entry.Digest)
	if err != nil {
		return Member{}, err
	}
	img.NamedArch = entry.Arch

	for _, locked := range entry.Platforms {
		v, err := oci.Select(ctx, src, &img, locked.Arch)
		if err != nil {
			return Member{}, err
		}
		if PlatformOf(v) != locked {
			return Member{}, hint.Errorf("the lock's entry for %s does not follow from the digest %s", locked.Arch, entry.Digest).
				Hint("the lock was edited; write it anew with `imgprep lock`")
		}
		img.Variants = append(img.Variants, v)
	}
	return Member{entry, img}, nil
}

// NewMember completes an entry with the digests of an image whose variants have been selected.
func NewMember(entry lock.Entry, img oci.Image) Member {
	entry.Digest = img.Top.Digest
	for _, v := range img.Variants {
		entry.Platforms = append(entry.Platforms, PlatformOf(v))
	}
	if whole := img.Whole().Digest; whole != entry.Digest {
		entry.Packed = whole.String()
	}
	return Member{entry, img}
}
