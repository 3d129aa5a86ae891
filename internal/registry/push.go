package registry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/parallel"
	"github.com/imgprep/imgprep/internal/progress"
	"github.com/imgprep/imgprep/internal/ref"
)

// Upload is an image, and the name that it is to have.
type Upload struct {
	Image oci.Image
	To    ref.Name
}

// Pushing is a set of images on their way to one registry.
type Pushing struct {
	Scheme  string // as the user wrote it, or empty
	Uploads []Upload
	// Layer returns a layer's bytes, or false if a delta leaves it to its base.
	Layer    func(v1.Hash) (*io.SectionReader, bool)
	Progress progress.Tracker
}

// Pushed counts how the blobs got there.
type Pushed struct {
	Uploaded int `json:"uploaded" yaml:"uploaded"`
	Mounted  int `json:"mounted" yaml:"mounted"`
	Present  int `json:"present" yaml:"present"`
	// PlainHTTP: the registry has no TLS.
	PlainHTTP bool `json:"-" yaml:"-"`
}

// outgoing is a blob, with every repository that needs it.
type outgoing struct {
	v1.Descriptor
	content *io.SectionReader // nil if the bundle lacks it
	repos   []*repository
	report  func(int64)
	err     error
}

// outgoingImage is an upload, and how it has fared.
type outgoingImage struct {
	Upload
	repo *repository
	top  oci.Document // what its name is to point at
	err  error
}

// fail keeps the image's first error.
func (img *outgoingImage) fail(err error) {
	if img.err == nil {
		img.err = err
	}
}

// Push writes every blob, and then the manifests of each image whose blobs are all there. So no
// name ever points at an image that cannot be pulled.
func (c *Client) Push(ctx context.Context, p Pushing) (Pushed, error) {
	var all []*outgoing
	blobs, needs := map[v1.Hash]*outgoing{}, make([][]*outgoing, len(p.Uploads))
	repoOf := func(u Upload) *repository { return c.repository(Address{p.Scheme, u.To.Host(), u.To.Path()}) }
	for i, u := range p.Uploads {
		for _, v := range u.Image.Variants {
			for _, d := range append([]v1.Descriptor{v.Config.Descriptor}, v.Layers...) {
				if blobs[d.Digest] == nil {
					blobs[d.Digest] = p.outgoing(u.Image.Ref.String(), d, v.Config)
					all = append(all, blobs[d.Digest])
				}
				blob := blobs[d.Digest]
				if needs[i] = append(needs[i], blob); !slices.Contains(blob.repos, repoOf(u)) {
					blob.repos = append(blob.repos, repoOf(u))
				}
			}
		}
	}
	tally := &tally{}
	parallel.Each(ctx, len(all), c.Jobs, func(i int) error {
		all[i].err = c.spread(ctx, all[i], tally)
		return nil
	})

	images := make([]*outgoingImage, len(p.Uploads))
	for i, u := range p.Uploads {
		images[i] = &outgoingImage{Upload: u, repo: repoOf(u), top: u.Image.Whole()}
		for _, blob := range needs[i] {
			images[i].fail(blob.err)
		}
	}
	c.pushManifests(ctx, images)

	var errs []error
	for _, img := range images {
		errs = append(errs, about(img.To.String(), img.err))
	}
	tally.PlainHTTP = repoOf(p.Uploads[0]).plain.Load()
	return tally.Pushed, errors.Join(errs...)
}

func (p Pushing) outgoing(image string, d v1.Descriptor, config oci.Document) *outgoing {
	blob := &outgoing{Descriptor: d, report: func(int64) {}}
	if d.Digest == config.Digest {
		blob.content = io.NewSectionReader(bytes.NewReader(config.Bytes), 0, config.Size)
	} else if blob.content, _ = p.Layer(d.Digest); p.Progress != nil {
		blob.report = p.Progress(image, d.Size)
	}
	return blob
}

type tally struct {
	Pushed
	mu sync.Mutex
}

func (t *tally) add(counter *int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	*counter++
}

func (r *repository) pushScope() string { return "repository:" + r.path + ":pull,push" }

// spread sends a blob at most once, and mounts it in the other repositories.
func (c *Client) spread(ctx context.Context, blob *outgoing, t *tally) error {
	var holder *repository
	var lacking []*repository
	for _, repo := range blob.repos {
		err := c.call(ctx, request{repo: repo, method: http.MethodHead, tail: "blobs/" + blob.Digest.String(), scopes: []string{repo.pushScope()}})
		switch {
		case err == nil:
			holder = repo
			t.add(&t.Present)
		case status(err) == http.StatusNotFound:
			lacking = append(lacking, repo)
		default:
			return err
		}
	}
	for _, repo := range lacking {
		up := &upload{Client: c, repo: repo, blob: blob, mountFrom: holder}
		if err := c.retry(ctx, repo, func() (bool, error) { return up.attempt(ctx) }); err != nil {
			return err
		}
		if holder = repo; up.mounted {
			t.add(&t.Mounted)
		} else {
			t.add(&t.Uploaded)
		}
	}
	blob.report(blob.Size)
	return nil
}

// call makes a request, with retries, of whose answer only the status matters.
func (c *Client) call(ctx context.Context, r request) error {
	return c.retry(ctx, r.repo, func() (bool, error) {
		_, err := c.exchange(ctx, r)
		return false, err
	})
}

// exchange makes a request once, and returns its answer with the body closed.
func (c *Client) exchange(ctx context.Context, r request) (answer, error) {
	resp, err := c.send(ctx, r)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	location, _ := resp.Location()
	return answer{resp.StatusCode, resp.Header, location}, nil
}

type answer struct {
	code     int
	header   http.Header
	location *url.URL // nil if there is none
}

func about(image string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", image, err)
	}
	return nil
}
