package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
	"github.com/imgprep/imgprep/internal/sys/buffer"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Fetch implements oci.Fetcher. It downloads ranges over many connections, through the cache.
func (c *Client) Fetch(ctx context.Context, w io.WriterAt, name ref.Name, layer v1.Descriptor) error {
	repo := c.source(name)
	err := c.fetchBlob(ctx, w, &layerDownload{
		route:   repo.Route,
		address: func() *url.URL { return repo.URL("blobs/" + layer.Digest.String()) },
		isOwn:   repo.Host.Owns,
		layer:   layer,
	})

	if errors.Is(err, cache.ErrMismatch) {
		return hint.Errorf("%s keeps sending the wrong content for the layer %s", repo.Host.Name, layer.Digest).
			Hint("the registry's copy is damaged, or a proxy alters it; try another --mirror")
	}
	return err
}

func (c *Client) fetchBlob(ctx context.Context, w io.WriterAt, download *layerDownload) (err error) {
	download.jobs, download.partsIfFast = c.Jobs, c.PartsIfFast
	for range maxMismatches {
		err = c.Cache.Fetch(ctx, w, download.layer, download.fill)
		if !errors.Is(err, cache.ErrMismatch) {
			break
		}
	}
	return err
}

// layerDownload is one layer on its way into the cache.
type layerDownload struct {
	route reghttp.Route
	// address is asked for each request, since a registry's scheme is learned on the way.
	address func() *url.URL
	// isOwn is false for a URL that the server has sent a request on to.
	isOwn             func(*url.URL) bool
	layer             v1.Descriptor
	jobs, partsIfFast int
	// lastRedirect is where the registry last sent a request on to. Going there at once saves a round
	// trip, and a request against the registry's rate limit.
	lastRedirect atomic.Pointer[url.URL]
}

// fill asks for the first part alone, until the answer shows whether the server honours Range. If
// it does, the other parts are fetched beside the first; if not, that one answer fills them all.
func (d *layerDownload) fill(ctx context.Context, parts []*cache.Part) error {
	parts = slices.DeleteFunc(slices.Clone(parts), isComplete)
	if len(parts) == 0 {
		return nil
	}

	group, ctx := errgroup.WithContext(ctx)
	first := &partTransfer{
		download: d,
		parts:    parts,
		handOver: func(others []*cache.Part, most int) { d.startWorkers(ctx, group, batches(others, most)) },
	}
	group.Go(func() error { return d.route.Retry(ctx, first.attempt) })
	return group.Wait()
}

// startWorkers fetches the batches in order, each with a request of its own.
func (d *layerDownload) startWorkers(ctx context.Context, group *errgroup.Group, batches [][]*cache.Part) {
	queue := make(chan []*cache.Part, len(batches))
	for _, batch := range batches {
		queue <- batch
	}
	close(queue)

	work := func() error {
		for batch := range queue {
			transfer := &partTransfer{download: d, parts: batch}
			if err := d.route.Retry(ctx, transfer.attempt); err != nil {
				return err
			}
		}
		return nil
	}
	for range min(d.jobs, len(batches)) {
		group.Go(work)
	}
}

// open asks for a range of the layer, or for all of it if byteRange is empty.
func (d *layerDownload) open(ctx context.Context, byteRange string) (*http.Response, error) {
	if shortcut := d.lastRedirect.Load(); shortcut != nil {
		resp, err := d.get(ctx, shortcut, byteRange)
		if err == nil {
			return resp, nil
		}
		d.lastRedirect.Store(nil) // The URL may have expired.
	}
	return d.get(ctx, d.address(), byteRange)
}

func (d *layerDownload) get(ctx context.Context, from *url.URL, byteRange string) (*http.Response, error) {
	req := reghttp.NewRequest(ctx, http.MethodGet, from)
	if byteRange != "" {
		req.Header.Set("Range", byteRange)
	}

	resp, err := d.route.SendOnce(req)
	if err != nil {
		return nil, err
	}

	if !d.isOwn(resp.Request.URL) {
		d.lastRedirect.Store(resp.Request.URL)
	}
	return resp, nil
}

// partTransfer fills some parts of a layer, from one request at a time.
type partTransfer struct {
	download *layerDownload
	parts    []*cache.Part
	// handOver takes all parts but the first, once the server has shown that it honours Range. It is
	// nil if this transfer must fill all of its parts itself.
	handOver func(others []*cache.Part, perRequest int)
}

func (t *partTransfer) attempt(ctx context.Context) (progressed bool, err error) {
	// An answer that ignored Range may have filled several parts before it broke off.
	for len(t.parts) > 1 && isComplete(t.parts[0]) {
		t.parts = t.parts[1:]
		t.handOver = nil
	}

	resp, err := t.download.open(ctx, t.byteRange())
	if err != nil {
		return false, err
	}
	defer resp.Body.Close()

	offset, _ := t.parts[0].Missing()
	start, err := bodyStart(resp, offset)
	if err != nil {
		return false, err
	}

	var body io.Reader = resp.Body
	if resp.StatusCode == http.StatusPartialContent && t.handOver != nil {
		others, handOver := t.parts[1:], t.handOver
		t.parts, t.handOver = t.parts[:1], nil

		gauge := newGauge(body, t.download.partsIfFast, func(perRequest int) { handOver(others, perRequest) })
		defer gauge.decide(1)
		body = gauge
	}

	missingBefore := missingBytes(t.parts)
	err = copyIntoParts(body, start, t.parts)
	return missingBytes(t.parts) < missingBefore, err
}

// byteRange is the Range header of the next request, or "" for the whole layer.
func (t *partTransfer) byteRange() string {
	offset, length := t.parts[0].Missing()
	switch {
	case len(t.parts) > 1 && t.handOver == nil:
		lastOffset, lastLength := t.parts[len(t.parts)-1].Missing()
		return fmt.Sprintf("bytes=%d-%d", offset, lastOffset+lastLength-1)
	case length < t.download.layer.Size:
		return fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)
	default:
		return ""
	}
}

// bodyStart is the offset in the layer at which an answer starts. It must not be past the wanted one.
func bodyStart(resp *http.Response, wanted int64) (int64, error) {
	if resp.StatusCode != http.StatusPartialContent {
		return 0, nil
	}

	var start int64
	_, err := fmt.Sscanf(resp.Header.Get("Content-Range"), "bytes %d-", &start)
	if err != nil || start > wanted {
		return 0, fmt.Errorf("%s answered with another range than was asked for", resp.Request.URL.Host)
	}
	return start, nil
}

// copyIntoParts fills parts from a body that starts at position in the layer. It skips what they have.
func copyIntoParts(body io.Reader, position int64, parts []*cache.Part) error {
	for _, part := range parts {
		offset, length := part.Missing()
		if _, err := io.CopyN(io.Discard, body, offset-position); err != nil {
			return fmt.Errorf("the layer ends early: %w", err)
		}

		copied, err := buffer.Copy(part, io.LimitReader(body, length))
		if err != nil {
			return err
		}
		if copied < length {
			return fmt.Errorf("the layer ends early: %w", io.ErrUnexpectedEOF)
		}
		position = offset + length
	}
	return nil
}

func isComplete(part *cache.Part) bool {
	_, length := part.Missing()
	return length == 0
}

func missingBytes(parts []*cache.Part) int64 {
	var total int64
	for _, part := range parts {
		_, length := part.Missing()
		total += length
	}
	return total
}
