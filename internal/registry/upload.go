package registry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/progress"
)

// minChunk is the least that some registries take in a chunk that is not the last.
const minChunk = 5 << 20

// blobUpload is one blob on its way into one repository.
type blobUpload struct {
	route     route
	blob      *outgoingBlob
	repo      *repository
	mountFrom *repository // a repository that has the blob, or nil
	mounted   bool

	session  *url.URL // where the registry takes the next bytes; nil before the upload starts
	offset   int64    // what the registry has
	furthest int64    // the highest offset so far
	// chunk is the most to send in one request. It halves with each failure, since some registries
	// forget all of a request that broke off. Zero is no limit.
	chunk int64
}

func (c *Client) newBlobUpload(blob *outgoingBlob, repo, mountFrom *repository) *blobUpload {
	scopes := []string{repo.pushScope()}
	if mountFrom != nil {
		scopes = append(scopes, mountFrom.pullScope())
	}
	return &blobUpload{route: c.routeTo(repo, scopes...), blob: blob, repo: repo, mountFrom: mountFrom}
}

func (u *blobUpload) run(ctx context.Context) error { return u.route.resume(ctx, u.attempt) }

// attempt goes on from what the registry has, if it remembers the session, or else starts again.
func (u *blobUpload) attempt(ctx context.Context) (progressed bool, err error) {
	if u.session != nil {
		u.recoverSession(ctx)
	}
	if u.session == nil {
		if err := u.start(ctx); err != nil {
			return false, err
		}
	}
	if u.mounted {
		return false, nil
	}

	err = u.sendRest(ctx)
	progressed = u.offset > u.furthest
	u.furthest = max(u.furthest, u.offset)

	if isSessionLost(err) {
		u.session = nil
		// The refusal is not wrapped, since its status would end the retries.
		return progressed, errors.New("the upload was forgotten: " + err.Error())
	}
	return progressed, err
}

func isSessionLost(err error) bool {
	code := statusOf(err)
	return code == http.StatusNotFound || code == http.StatusRequestedRangeNotSatisfiable
}

// start mounts the blob, or else opens a session.
func (u *blobUpload) start(ctx context.Context) error {
	target := u.repo.url("blobs/uploads/")
	if u.mountFrom != nil {
		target = withParameter(target, "mount", u.blob.Digest.String())
		target = withParameter(target, "from", u.mountFrom.path)
	}

	answer, err := u.exchange(newRequest(ctx, http.MethodPost, target))
	if err != nil {
		return err
	}
	if answer.status == http.StatusCreated {
		u.mounted = true
		return nil
	}

	if u.blob.content == nil {
		const message = "the bundle is a delta, and %s lacks the layer %s that it builds on"
		return permanent(hint.Errorf(message, u.repo.host.name, u.blob.Digest).
			Hint("first push the bundle that it was made against, or pack again without --since"))
	}
	u.offset = 0
	return u.setSession(answer.location)
}

// recoverSession asks the registry how much it has. Without a clear answer, it drops the session.
func (u *blobUpload) recoverSession(ctx context.Context) {
	session := u.session
	u.session = nil

	answer, err := u.exchange(newRequest(ctx, http.MethodGet, session))
	if err != nil {
		return
	}

	var lastByte int64
	_, err = fmt.Sscanf(answer.received, "0-%d", &lastByte)
	ambiguous := lastByte == 0 // "0-0" stands both for one byte and for none.
	if err != nil || ambiguous || lastByte >= u.blob.Size {
		return
	}

	if err := u.setSession(cmp.Or(answer.location, session)); err == nil {
		u.offset = lastByte + 1
	}
}

// sendRest sends what the registry lacks, and completes the upload.
func (u *blobUpload) sendRest(ctx context.Context) error {
	for u.offset < u.blob.Size {
		if err := u.sendChunk(ctx); err != nil {
			return err
		}
	}

	commit := withParameter(u.session, "digest", u.blob.Digest.String())
	_, err := u.exchange(newRequest(ctx, http.MethodPut, commit))
	return err
}

func (u *blobUpload) sendChunk(ctx context.Context) error {
	req := newRequest(ctx, http.MethodPatch, u.session)
	offset := u.offset
	size := u.blob.Size - offset
	if u.chunk > 0 {
		size = min(size, u.chunk)
		req.Header.Set("Content-Range", fmt.Sprintf("%d-%d", offset, offset+size-1))
	}
	setBody(req, "application/octet-stream", size, func() io.Reader {
		return progress.NewReader(io.NewSectionReader(u.blob.content, offset, size), offset, u.blob.report)
	})

	answer, err := u.exchange(req)
	if err != nil {
		u.chunk = max(size/2, minChunk)
		return err
	}

	u.offset += size
	return u.setSession(answer.location)
}

func (u *blobUpload) setSession(location *url.URL) error {
	registry := u.repo.host
	if location == nil {
		return permanent(hint.Errorf("%s names no place to upload to", registry.name).
			Hint("check that the address is a registry's, and that it is not read-only"))
	}
	if location.Scheme != "https" && !registry.plainHTTP.Load() {
		return permanent(hint.Errorf("%s asks for the upload without TLS", registry.name).Hint(hintExternalAddress))
	}

	u.session = location
	return nil
}

// uploadAnswer is what matters of an answer during an upload.
type uploadAnswer struct {
	status   int
	location *url.URL // nil if there is none
	received string   // the range that the registry has, as 0-LAST
}

// exchange makes a request once.
func (u *blobUpload) exchange(req *http.Request) (uploadAnswer, error) {
	resp, err := u.route.once.RoundTrip(req)
	if err != nil {
		return uploadAnswer{}, err
	}
	defer resp.Body.Close()

	location, _ := resp.Location()
	return uploadAnswer{status: resp.StatusCode, location: location, received: resp.Header.Get("Range")}, nil
}

func withParameter(address *url.URL, key, value string) *url.URL {
	query := address.Query()
	query.Set(key, value)

	changed := *address
	changed.RawQuery = query.Encode()
	return &changed
}
