package registry

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/parallel"
)

// pushManifests writes the manifests of the images that have not failed, and records each failure
// in every image that it concerns.
//
// docker-registry rewrites a manifest's files in place, on a PUT by tag too. A request that reads
// them meanwhile, such as the PUT of an index that lists the manifest, is refused with "provided
// digest did not match uploaded content". So each manifest and tag is written once, never beside
// another write of the same bytes, and no index is written until every image manifest is.
func (c *Client) pushManifests(ctx context.Context, images []*outgoingImage) {
	var manifests manifestBatch
	for _, img := range withoutFailed(images) {
		if !img.top.MediaType.IsIndex() {
			manifests.add(img.top, img.To.Tag, dependent{image: img})
			continue
		}
		for _, variant := range img.Image.Variants {
			manifests.add(variant.Manifest, "", dependent{image: img, arch: variant.Arch})
		}
	}
	c.writeBatch(ctx, manifests)

	var indexes manifestBatch
	for _, img := range withoutFailed(images) {
		if img.top.MediaType.IsIndex() {
			indexes.add(img.top, img.To.Tag, dependent{image: img})
		}
	}
	c.writeBatch(ctx, indexes)
}

func withoutFailed(images []*outgoingImage) []*outgoingImage {
	return slices.DeleteFunc(slices.Clone(images), func(img *outgoingImage) bool { return img.err != nil })
}

// manifestBatch is a set of manifests of which none lists another.
type manifestBatch []*outgoingManifest

// outgoingManifest is a manifest or an index, with every name that it is to have.
type outgoingManifest struct {
	oci.Document
	names []*manifestName
}

// manifestName is a tag in a repository. Without a tag, it is the manifest's digest there.
type manifestName struct {
	repo       *repository
	tag        string
	dependents []dependent
	err        error
}

// dependent is an image that cannot be pulled without some name.
type dependent struct {
	image *outgoingImage
	arch  string // set if the name is that of one platform in the image's index
}

func (b *manifestBatch) add(doc oci.Document, tag string, neededBy dependent) {
	name := b.manifest(doc).name(neededBy.image.repo, tag)
	name.dependents = append(name.dependents, neededBy)
}

// manifest finds or adds a manifest.
func (b *manifestBatch) manifest(doc oci.Document) *outgoingManifest {
	for _, manifest := range *b {
		if manifest.Digest == doc.Digest {
			return manifest
		}
	}

	manifest := &outgoingManifest{Document: doc}
	*b = append(*b, manifest)
	return manifest
}

// name finds or adds a name.
func (m *outgoingManifest) name(repo *repository, tag string) *manifestName {
	for _, name := range m.names {
		if name.repo == repo && name.tag == tag {
			return name
		}
	}

	name := &manifestName{repo: repo, tag: tag}
	m.names = append(m.names, name)
	return name
}

// writeBatch writes different manifests at once.
func (c *Client) writeBatch(ctx context.Context, batch manifestBatch) {
	notStarted := parallel.Each(ctx, len(batch), c.Jobs, func(i int) error {
		c.writeManifest(ctx, batch[i])
		return nil
	})

	for i, manifest := range batch {
		for _, name := range manifest.names {
			name.failDependents(cmp.Or(notStarted[i], name.err))
		}
	}
}

// writeManifest writes one name after the other. That holds across repositories too, since they
// share the file with the manifest's bytes.
func (c *Client) writeManifest(ctx context.Context, manifest *outgoingManifest) {
	// A PUT by tag stores the manifest under its digest too, so the tags go first.
	stored := map[*repository]bool{}
	for _, name := range manifest.names {
		if name.tag == "" {
			continue
		}
		name.err = c.putManifest(ctx, name.repo, name.tag, manifest.Document)
		if name.err == nil {
			stored[name.repo] = true
		}
	}

	for _, name := range manifest.names {
		if name.tag == "" && !stored[name.repo] {
			name.err = c.putManifest(ctx, name.repo, manifest.Digest.String(), manifest.Document)
		}
	}
}

func (n *manifestName) failDependents(err error) {
	if err == nil {
		return
	}

	for _, d := range n.dependents {
		if d.arch == "" {
			d.image.fail(err)
		} else {
			d.image.fail(fmt.Errorf("its manifest for %s: %w", d.arch, err))
		}
	}
}

func (c *Client) putManifest(ctx context.Context, repo *repository, name string, doc oci.Document) error {
	req := newRequest(ctx, http.MethodPut, repo.url("manifests/"+name))
	setBody(req, string(doc.MediaType), doc.Size, func() io.Reader { return bytes.NewReader(doc.Bytes) })

	return c.routeTo(repo, repo.pushScope()).send(req, func(resp *http.Response) error {
		stored := resp.Header.Get(digestHeader)
		if stored == "" || stored == doc.Digest.String() {
			return nil
		}
		return permanent(hint.Errorf("%s rewrote the manifest %s as %s", repo.host.name, doc.Digest, stored).
			Hint("use a registry that keeps manifests as they are"))
	})
}
