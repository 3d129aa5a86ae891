package registry

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/parallel"
	"github.com/imgprep/imgprep/internal/progress"
)

// outgoingBlob is a config or a layer, with every image that needs it.
type outgoingBlob struct {
	v1.Descriptor
	content *io.SectionReader // nil if the bundle lacks it
	report  progress.Report
	images  []*outgoingImage
	counts  Pushed
}

// pushBlobs gives each image's repository its blobs, and records each failure in every image that it
// concerns.
func (c *Client) pushBlobs(ctx context.Context, job Pushing, images []*outgoingImage) Pushed {
	set := blobSet{job: job, byDigest: map[v1.Hash]*outgoingBlob{}}
	for _, img := range images {
		content := img.Image.Content()
		for _, layer := range content.Layers {
			set.addLayer(img, layer)
		}
		for _, config := range content.Configs {
			set.addConfig(img, config)
		}
	}

	errs := parallel.Each(ctx, len(set.blobs), c.Jobs, func(i int) error {
		return c.uploadOrMount(ctx, set.blobs[i])
	})

	var total Pushed
	for i, blob := range set.blobs {
		total.Uploaded += blob.counts.Uploaded
		total.Mounted += blob.counts.Mounted
		total.Present += blob.counts.Present

		for _, img := range blob.images {
			img.fail(errs[i])
		}
	}
	return total
}

// blobSet holds each blob of a push once, in the order of first use.
type blobSet struct {
	job      Pushing
	blobs    []*outgoingBlob
	byDigest map[v1.Hash]*outgoingBlob
}

func (s *blobSet) addConfig(img *outgoingImage, config oci.Document) {
	blob, isNew := s.add(img, config.Descriptor)
	if isNew {
		blob.content = io.NewSectionReader(bytes.NewReader(config.Bytes), 0, config.Size)
		blob.report = func(int64) {} // It is too small to show.
	}
}

func (s *blobSet) addLayer(img *outgoingImage, layer v1.Descriptor) {
	blob, isNew := s.add(img, layer)
	if !isNew {
		return
	}

	if content, held := s.job.Layer(layer.Digest); held {
		blob.content = content
	}
	blob.report = s.job.Progress.Track(img.Image.Ref.String(), layer.Size)
}

func (s *blobSet) add(img *outgoingImage, descriptor v1.Descriptor) (blob *outgoingBlob, isNew bool) {
	blob, known := s.byDigest[descriptor.Digest]
	if !known {
		blob = &outgoingBlob{Descriptor: descriptor}
		s.byDigest[descriptor.Digest] = blob
		s.blobs = append(s.blobs, blob)
	}

	blob.images = append(blob.images, img)
	return blob, !known
}

// repositories lists each repository that needs the blob once.
func (b *outgoingBlob) repositories() []*repository {
	var repos []*repository
	for _, img := range b.images {
		if !slices.Contains(repos, img.repo) {
			repos = append(repos, img.repo)
		}
	}
	return repos
}

// uploadOrMount sends a blob at most once, and mounts it in the other repositories.
func (c *Client) uploadOrMount(ctx context.Context, blob *outgoingBlob) error {
	var holder *repository
	var lacking []*repository
	for _, repo := range blob.repositories() {
		present, err := c.hasBlob(ctx, repo, blob.Digest)
		if err != nil {
			return err
		}

		if present {
			holder = repo
			blob.counts.Present++
		} else {
			lacking = append(lacking, repo)
		}
	}

	for _, repo := range lacking {
		upload := c.newBlobUpload(blob, repo, holder)
		if err := upload.run(ctx); err != nil {
			return err
		}

		holder = repo
		if upload.mounted {
			blob.counts.Mounted++
		} else {
			blob.counts.Uploaded++
		}
	}

	blob.report(blob.Size)
	return nil
}

func (c *Client) hasBlob(ctx context.Context, repo *repository, digest v1.Hash) (bool, error) {
	req := newRequest(ctx, http.MethodHead, repo.url("blobs/"+digest.String()))
	err := c.routeTo(repo, repo.pushScope()).send(req, nil)
	if IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}
