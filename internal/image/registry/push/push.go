// Package push writes content to a registry.
package push

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
	"github.com/imgprep/imgprep/internal/sys/parallel"
	"github.com/imgprep/imgprep/internal/sys/progress"
)

// Upload is an image, and the name that it is to have.
type Upload struct {
	Image oci.Image
	To    ref.Name
	// TagsManifest leaves out the index of an image with one variant.
	TagsManifest bool
	// Succeeds are the manifests that the tag may lose without Replaces.
	Succeeds []v1.Hash
}

// Job is a set of images on their way to one registry.
type Job struct {
	Client *registry.Client
	Scheme string // as the user wrote it, or empty
	// Uploads may share a name only if they are the same image.
	Uploads []Upload
	// Layers may lack those that the registry has, as a delta does.
	Layers   oci.Ranges
	Progress progress.Tracker
	// DryRun only reads, and counts what a push would do.
	DryRun bool
	// Replaces lets a tag's platform get other content. Without it, nothing is written if any would.
	Replaces bool
	// Tagged, if set, is told what each name's tag points at after the push.
	Tagged func(name ref.Name, digest v1.Hash)
}

// Counts says how the blobs got there.
type Counts struct {
	Uploaded int `json:"uploaded" yaml:"uploaded"`
	Mounted  int `json:"mounted" yaml:"mounted"`
	Present  int `json:"present" yaml:"present"`
	// BytesToSend is set in a dry run.
	BytesToSend int64 `json:"bytesToSend,omitempty" yaml:"bytesToSend,omitempty"`
	// PlainHTTP is set if the registry has no TLS.
	PlainHTTP bool `json:"-" yaml:"-"`
}

// pusher is one run of a job.
type pusher struct {
	Job
	images []*image

	mu     sync.Mutex // guards counts, and each image's err
	counts Counts
}

// image is an upload in progress.
type image struct {
	Upload
	repo *registry.Repository
	// packed is the image's own content. root is that, or an index that also keeps the tag's other platforms.
	packed, root *oci.Content
	// tag is what root is written under. It is empty if there is no tag, or if that needs no write.
	tag string
	// tagged is what the image's tag points at after the push.
	tagged v1.Hash
	// hasWritten: this push has written the tag. withheld is why a tag that it has left alone could not be read.
	hasWritten bool
	withheld   error
	err        error
}

// Run writes every blob, and then the manifests of each image whose blobs are all there. So no
// name ever points at an image that cannot be pulled. The error names every image that failed.
func (job Job) Run(ctx context.Context) (Counts, error) {
	p := &pusher{Job: job}
	for _, upload := range job.Uploads {
		p.add(upload)
	}

	if err := p.refuseReplacing(ctx); err != nil && ctx.Err() == nil {
		return Counts{}, err
	}

	p.pushBlobs(ctx)
	if job.DryRun {
		p.planTags(ctx, p.healthy())
	} else {
		p.pushEntries(ctx)
		p.settleTags(ctx)
		p.pushAttachments(ctx)
	}

	var errs []error
	for _, img := range p.images {
		p.counts.PlainHTTP = img.repo.Host.IsPlainHTTP()
		if err := cmp.Or(img.err, ctx.Err()); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", img.To, err))
		} else if job.Tagged != nil && img.To.Tag != "" {
			job.Tagged(img.To, img.tagged)
		}
	}
	return p.counts, errors.Join(errs...)
}

func (p *pusher) add(upload Upload) {
	img := &image{Upload: upload, repo: p.Client.Repository(p.Scheme, upload.To), packed: upload.Image.Graph()}
	if upload.TagsManifest {
		img.packed = upload.Image.Variants[0].Graph()
	}
	if !p.DryRun {
		img.repo = img.repo.ForPush()
	}

	img.root = img.packed
	p.images = append(p.images, img)
}

// fail keeps an image's first error.
func (p *pusher) fail(img *image, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	img.err = cmp.Or(img.err, err)
}

// healthy returns the images that have not failed.
func (p *pusher) healthy() []*image {
	return slices.DeleteFunc(slices.Clone(p.images), func(img *image) bool { return img.err != nil })
}

// each does the items in parallel. It skips those that are left when the context ends, which Run reports.
func each[T any](ctx context.Context, p *pusher, items []T, do func(T)) {
	parallel.Each(ctx, len(items), p.Client.Jobs, func(i int) error {
		do(items[i])
		return nil
	})
}

// groupBy keeps the order of the items, and of the keys' first uses.
func groupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	places := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, isKnown := places[key]; !isKnown {
			places[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], item)
	}
	return groups
}

// IsUnprepared reports whether a registry refused a read as it does without a login, or without the project.
func IsUnprepared(err error) bool {
	return errors.Is(err, oci.ErrDenied) || reghttp.StatusOf(err) == http.StatusBadRequest
}
