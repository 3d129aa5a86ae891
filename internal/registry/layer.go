package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/sync/errgroup"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/ref"
)

// Layer writes a verified layer to w, through the cache.
func (c *Client) Layer(ctx context.Context, w io.WriterAt, name ref.Name, layer v1.Descriptor) (err error) {
	f := &layerFetch{Client: c, repo: c.repository(c.locate(name)), layer: layer}
	// A mismatch may come from a damaged partial file or a passing fault, but not three times.
	for range 3 {
		if err = c.Cache.Fetch(ctx, w, layer, f.fill); !errors.Is(err, cache.ErrMismatch) {
			return err
		}
	}
	return hint.Errorf("%s keeps sending other bytes for the layer %s", f.repo.name, layer.Digest).
		Hint("the registry's copy is damaged, or a proxy alters it; try another --mirror")
}

// Stream writes a layer that Layer has fetched to a writer that cannot seek.
func (c *Client) Stream(ctx context.Context, w io.Writer, layer v1.Descriptor) error {
	return c.Cache.Copy(ctx, w, layer)
}

type layerFetch struct {
	*Client
	repo  *repository
	layer v1.Descriptor
	// location is where the registry last redirected to. Going there at once saves a round trip,
	// and a request against the registry's rate limit.
	location atomic.Pointer[url.URL]
}

// fill asks for the first part alone, until the answer shows whether the server honours Range. If
// it does, the other parts are fetched beside the first; if not, that one answer fills them all.
func (f *layerFetch) fill(ctx context.Context, parts []*cache.Part) error {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p *cache.Part) bool { return lacking(p) == 0 })
	if len(parts) == 0 {
		return nil
	}
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	startRest := sync.OnceFunc(func() {
		for range min(f.Jobs, len(parts)-1) {
			group.Go(func() error {
				for i := next.Add(1); i < int64(len(parts)); i = next.Add(1) {
					if err := f.fetch(ctx, parts[i:i+1], func() {}); err != nil {
						return err
					}
				}
				return nil
			})
		}
	})
	group.Go(func() error { return f.fetch(ctx, parts, startRest) })
	return group.Wait()
}

func lacking(parts ...*cache.Part) (n int64) {
	for _, p := range parts {
		_, length := p.Missing()
		n += length
	}
	return n
}

// fetch completes parts. It leaves all but the first to others once it has called ranged.
func (f *layerFetch) fetch(ctx context.Context, parts []*cache.Part, ranged func()) error {
	return f.retry(ctx, f.repo, func() (bool, error) {
		for len(parts) > 1 && lacking(parts[0]) == 0 { // filled by an answer that ignored Range
			parts, ranged = parts[1:], nil
		}
		offset, length := parts[0].Missing()
		r := request{repo: f.repo, method: http.MethodGet, tail: "blobs/" + f.layer.Digest.String(), url: f.location.Load()}
		if length < f.layer.Size {
			r.header = http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)}}
		}
		if len(parts) > 1 && ranged == nil {
			r.header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		}
		resp, err := f.send(ctx, r)
		if err != nil && r.url != nil { // The address may have expired.
			f.location.Store(nil)
			r.url = nil
			resp, err = f.send(ctx, r)
		}
		if err != nil {
			return false, err
		}
		defer resp.Body.Close()
		if !f.repo.owns(resp.Request.URL) {
			f.location.Store(resp.Request.URL)
		}
		var at int64
		if resp.StatusCode == http.StatusPartialContent {
			if _, err := fmt.Sscanf(resp.Header.Get("Content-Range"), "bytes %d-", &at); err != nil || at > offset {
				return false, fmt.Errorf("%s answered with another range than was asked for", resp.Request.URL.Host)
			}
			if ranged != nil {
				parts = parts[:1]
				ranged()
			}
		}
		before := lacking(parts...)
		err = pour(resp.Body, at, parts)
		return lacking(parts...) < before, err
	})
}

var buffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// pour fills parts from a body that starts at the blob's offset at, and skips what they have.
func pour(body io.Reader, at int64, parts []*cache.Part) error {
	buf, _ := buffers.Get().(*[256 << 10]byte)
	defer buffers.Put(buf)
	for _, p := range parts {
		offset, length := p.Missing()
		if _, err := io.CopyN(io.Discard, body, offset-at); err != nil {
			return fmt.Errorf("the layer ends early: %w", err)
		}
		if n, err := io.CopyBuffer(p, io.LimitReader(body, length), buf[:]); err != nil {
			return err
		} else if n < length {
			return fmt.Errorf("the layer ends early: %w", io.ErrUnexpectedEOF)
		}
		at = offset + length
	}
	return nil
}
