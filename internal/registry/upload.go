package registry

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/imgprep/imgprep/internal/hint"
)

// minChunk is the least that some registries take in a chunk that is not the last.
const minChunk = 5 << 20

// upload is one blob on its way into one repository.
type upload struct {
	*Client
	repo      *repository
	blob      *outgoing
	mountFrom *repository
	mounted   bool

	location *url.URL // of the registry's session; nil before it starts
	offset   int64    // what the registry has
	best     int64    // the highest offset so far
	// chunk is the most to send in one request. It halves with each failure, since some registries
	// forget all of a request that broke off. Zero is no limit.
	chunk int64
}

func (u *upload) request(method string, to *url.URL) request {
	r := request{repo: u.repo, method: method, url: to, scopes: []string{u.repo.pushScope()}}
	if u.mountFrom != nil {
		r.scopes = append(r.scopes, "repository:"+u.mountFrom.path+":pull")
	}
	return r
}

// attempt goes on from what the registry has, if it remembers the session, or else starts again.
func (u *upload) attempt(ctx context.Context) (progress bool, err error) {
	if u.location != nil {
		u.recall(ctx)
	}
	if u.location == nil {
		if err := u.start(ctx); err != nil || u.mounted {
			return false, err
		}
	}
	for u.offset < u.blob.Size && err == nil {
		err = u.patch(ctx)
	}
	if progress = u.offset > u.best; err == nil {
		_, err = u.exchange(ctx, u.request(http.MethodPut, withQuery(u.location, "digest", u.blob.Digest.String())))
	}
	u.best = max(u.best, u.offset)
	if code := status(err); code == http.StatusNotFound || code == http.StatusRequestedRangeNotSatisfiable {
		u.location, err = nil, fmt.Errorf("the upload was forgotten: %s", err.Error())
	}
	return progress, err
}

func withQuery(address *url.URL, pairs ...string) *url.URL {
	out, query := *address, address.Query()
	for i := 0; i < len(pairs); i += 2 {
		query.Set(pairs[i], pairs[i+1])
	}
	out.RawQuery = query.Encode()
	return &out
}

func (u *upload) start(ctx context.Context) error {
	r := u.request(http.MethodPost, u.repo.url("blobs/uploads/"))
	if u.mountFrom != nil {
		r.url = withQuery(r.url, "mount", u.blob.Digest.String(), "from", u.mountFrom.path)
	}
	got, err := u.exchange(ctx, r)
	if u.mounted = got.code == http.StatusCreated; err != nil || u.mounted {
		return err
	}
	if u.blob.content == nil {
		return permanent{hint.Errorf("the bundle is a delta, and %s lacks the layer %s that it builds on", u.repo.name, u.blob.Digest).
			Hint("first push the bundle that it was made against, or pack again without --since")}
	}
	u.offset = 0
	return u.moveTo(got.location)
}

func (u *upload) moveTo(location *url.URL) error {
	if u.location = location; location == nil {
		return permanent{hint.Errorf("%s names no place to upload to", u.repo.name).Hint("check that the address is a registry's, and that it is not read-only")}
	}
	if location.Scheme != "https" && !u.repo.plain.Load() {
		return permanent{hint.Errorf("%s asks for the upload without TLS", u.repo.name).Hint("have the registry's keeper correct its external address")}
	}
	return nil
}

func (u *upload) recall(ctx context.Context) {
	got, err := u.exchange(ctx, u.request(http.MethodGet, u.location))
	var last int64
	// "0-0" stands both for one byte and for none.
	if _, unread := fmt.Sscanf(got.header.Get("Range"), "0-%d", &last); err != nil || unread != nil || last == 0 || last >= u.blob.Size {
		u.location = nil
	} else if u.offset = last + 1; u.moveTo(cmp.Or(got.location, u.location)) != nil {
		u.location = nil
	}
}

func (u *upload) patch(ctx context.Context) error {
	r := u.request(http.MethodPatch, u.location)
	r.header, r.size = http.Header{"Content-Type": {"application/octet-stream"}}, u.blob.Size-u.offset
	if u.chunk > 0 {
		r.size = min(r.size, u.chunk)
		r.header.Set("Content-Range", fmt.Sprintf("%d-%d", u.offset, u.offset+r.size-1))
	}
	offset := u.offset
	r.body = func() io.Reader {
		return &reporting{io.NewSectionReader(u.blob.content, offset, r.size), offset, u.blob.report}
	}
	got, err := u.exchange(ctx, r)
	if err != nil {
		u.chunk = max(r.size/2, minChunk)
		return err
	}
	u.offset += r.size
	return u.moveTo(got.location)
}

type reporting struct {
	r      io.Reader
	at     int64
	report func(int64)
}

func (r *reporting) Read(p []byte) (int, error) {
	n, err := r.r.Read(p)
	r.at += int64(n)
	r.report(r.at)
	return n, err
}
