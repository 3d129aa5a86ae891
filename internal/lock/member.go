package lock

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Member is one image or artifact of a lock: its entry, with the documents that the entry points at.
type Member struct {
	Entry
	oci.Image
}

// NewMember completes an entry with the digests of an image whose variants have been selected.
func NewMember(entry Entry, img oci.Image) Member {
	entry.Digest = img.Top.Digest
	for _, variant := range img.Variants {
		entry.Platforms = append(entry.Platforms, platformOf(variant))

		for _, index := range variant.Indexes {
			if text := string(index.Bytes); !slices.Contains(entry.NestedIndexes, text) {
				entry.NestedIndexes = append(entry.NestedIndexes, text)
			}
		}
	}

	packed := img.Graph().Digest
	if packed != entry.Digest {
		entry.Packed = packed.String()
	}
	return Member{Entry: entry, Image: img}
}

// Origin is the name by which the image is read from its source.
func (e Entry) Origin() ref.Name {
	name := ref.Split(e.Name)
	name.Repo = cmp.Or(ref.Split(e.From).Repo, name.Repo)
	return name
}

// ReadMember reads a locked image's documents, and checks that they say what the lock says.
func ReadMember(ctx context.Context, src oci.Opener, entry Entry) (Member, error) {
	walker := oci.Walker{Source: src, Name: entry.Origin()}
	if entry.IsArtifact() {
		return readArtifact(ctx, walker, entry)
	}

	top, err := walker.Manifest(ctx, entry.Digest)
	if err != nil {
		return Member{}, err
	}
	img := oci.Image{Ref: ref.Split(entry.Name), NamedArch: entry.Arch, Top: top}

	withIndexes := oci.Walker{Source: lockedIndexes{Opener: src, texts: entry.NestedIndexes}, Name: walker.Name}
	for _, locked := range entry.Platforms {
		variant, err := withIndexes.Select(ctx, img, locked.Arch, locked.Manifest)
		if err != nil {
			return Member{}, err
		}

		if platformOf(variant) != locked {
			return Member{}, hint.Errorf("the lock's entry for %s does not match the digest %s",
				locked.Arch, entry.Digest).
				Hint("the lock was edited; write it again with `imgprep lock`")
		}
		img.Variants = append(img.Variants, variant)
	}

	if entry.WholeIndex {
		if img.WholeGraph, err = walker.Graph(ctx, top); err != nil {
			return Member{}, err
		}
	}
	if img.Attachments, err = readSignatures(ctx, walker, entry, img); err != nil {
		return Member{}, err
	}
	return Member{Entry: entry, Image: img}, nil
}

func readArtifact(ctx context.Context, walker oci.Walker, entry Entry) (Member, error) {
	graph, err := walker.Artifact(ctx, entry.Digest)
	if err != nil {
		return Member{}, err
	}
	if found := entry.Artifact.With(graph); found.Type != entry.Artifact.Type || found.Size != entry.Artifact.Size {
		return Member{}, hint.Errorf("the lock's entry does not match the digest %s", entry.Digest).
			Hint("the lock was edited; write it again with `imgprep lock`")
	}

	content := oci.Image{Ref: ref.Split(entry.Name), Top: graph.Document, WholeGraph: graph}
	content.Attachments, err = readSignatures(ctx, walker, entry, content)
	return Member{Entry: entry, Image: content}, err
}

// ImagesOf leaves out the artifacts.
func ImagesOf(members []Member) []Member {
	return slices.DeleteFunc(slices.Clone(members), Member.IsArtifact)
}

// lockedIndexes is a source that takes an image's nested indexes from its lock.
type lockedIndexes struct {
	oci.Opener
	texts []string
}

// Open implements oci.Opener.
func (s lockedIndexes) Open(ctx context.Context, name ref.Name, blob v1.Descriptor) (io.ReadCloser, error) {
	for _, text := range s.texts {
		if oci.Sum([]byte(text)) == blob.Digest {
			return io.NopCloser(strings.NewReader(text)), nil
		}
	}
	return s.Opener.Open(ctx, name, blob)
}

// platformOf is what a lock records of a variant.
func platformOf(variant oci.Variant) Platform {
	platform := Platform{Arch: variant.Arch, Manifest: variant.Manifest.Digest, Config: variant.Config.Digest}
	for _, layer := range variant.Layers {
		platform.Size += layer.Size
	}
	return platform
}

// predicateAnnotation is where cosign says what a Sigstore bundle holds.
const predicateAnnotation = "dev.sigstore.bundle.predicateType"

// SignaturesOf is what a lock records of attachments.
func SignaturesOf(attachments []oci.Attachment) []Signature {
	var signatures []Signature
	for _, attached := range attachments {
		signatures = append(signatures, signatureOf(attached))
	}
	return signatures
}

// signatureOf must never change, since ReadMember compares its result with what a lock holds.
func signatureOf(attached oci.Attachment) Signature {
	signature := Signature{Subject: attached.Subject, Kind: attached.Kind, Digest: attached.Digest}
	if attached.Kind == oci.Referrer {
		signature.ArtifactType = attached.Top.ArtifactType
		signature.PredicateType = attached.Top.Annotations[predicateAnnotation]
	}

	for _, layer := range oci.Layers(attached.Top) {
		signature.Size += layer.Size
	}
	return signature
}

// Links returns the entry's signatures as a registry knows them.
func (e Entry) Links() []oci.Link {
	var links []oci.Link
	for _, signature := range e.Signatures {
		links = append(links, oci.Link{Subject: signature.Subject, Kind: signature.Kind, Digest: signature.Digest})
	}
	return links
}

// readSignatures reads an entry's attachments, and checks that they say what the lock says.
func readSignatures(ctx context.Context, walker oci.Walker, entry Entry, img oci.Image) ([]oci.Attachment, error) {
	if len(entry.Signatures) == 0 {
		return nil, nil
	}

	attachments, err := walker.Attachments(ctx, entry.Links())
	if errors.Is(err, oci.ErrNotFound) { // Only the text is kept, since the source's hints are for an image.
		return nil, hint.Errorf("its source no longer has %s", err.Error()).
			Hint("run `imgprep lock` to take those that it has now")
	}
	if err != nil {
		return nil, err
	}

	subjects := img.Subjects()
	for i, attached := range attachments {
		if signatureOf(attached) != entry.Signatures[i] || !slices.Contains(subjects, attached.Subject) {
			return nil, hint.Errorf("the lock's signature %s does not match its digests", attached.Digest).
				Hint("the lock was edited; write it again with `imgprep lock`")
		}
	}
	return attachments, nil
}

// ImageError is a failure that concerns one image.
type ImageError struct {
	Image string
	Err   error
}

// About returns an *ImageError, or nil if err is.
func About(image string, err error) error {
	if err == nil {
		return nil
	}
	return &ImageError{Image: image, Err: err}
}

func (e *ImageError) Error() string { return e.Image + ": " + e.Err.Error() }
func (e *ImageError) Unwrap() error { return e.Err }

// WithExcludeHint adds the way out for each optional image that an error is about.
func (l *Lock) WithExcludeHint(err error) error {
	for _, failure := range hint.All[*ImageError](err) {
		if entry, _ := l.Find(failure.Image); entry.IsCoverAddOn() {
			err = hint.Wrap(err).Hint("%s is optional; if it never runs, --exclude it", entry.Name)
		}
	}
	return err
}
