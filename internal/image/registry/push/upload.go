package push

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/image/registry/reghttp"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/progress"
)

const (
	// minChunk is the least that some registries take in a chunk that is not the last.
	minChunk = 5 << 20
	// minChunkForProxy is below nginx's default limit on a body.
	minChunkForProxy = 512 << 10
	// commitPatience multiplies the limit on silence, since a registry hashes and moves the whole blob in a commit.
	commitPatience = 20
)

// blobUpload is one blob on its way into one repository.
type blobUpload struct {
	blob      *blob
	repo      *registry.Repository
	mountFrom *registry.Repository // a repository that has the blob, or nil
	mounted   bool

	session  *url.URL // where the registry takes the next bytes; nil before the upload starts
	offset   int64    // what the registry has
	furthest int64    // the highest offset so far
	// chunk is the most to send in one request. It halves with each failure, since some registries
	// forget all of a request that broke off. Zero is no limit.
	chunk int64
	// refusesChunks: the registry takes a blob only in one request.
	refusesChunks bool
	// mayBeCommitted: a commit was sent, and its answer was lost.
	mayBeCommitted bool
}

func (u *blobUpload) run(ctx context.Context) error { return u.repo.Retry(ctx, u.attempt) }

// attempt goes on from what the registry has, if it remembers the session, or else starts again.
func (u *blobUpload) attempt(ctx context.Context) (progressed bool, err error) {
	if u.mayBeCommitted && u.isStored(ctx) {
		return false, nil
	}

	if u.refusesChunks { // It cannot go on in the middle either.
		u.session = nil
	}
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

	// These refusals are not wrapped, since their status would end the retries.
	switch {
	case errors.Is(err, errOtherSize):
		u.session = nil
		return true, err
	case isSessionLost(err):
		u.session = nil
		return progressed, errors.New("the registry lost the upload: " + err.Error())
	}
	return progressed, err
}

// errOtherSize ends an attempt after which the next sends requests of another size.
var errOtherSize = errors.New("the registry refuses a request of that size")

func (u *blobUpload) isStored(ctx context.Context) bool {
	_, err := exchange(u.repo, reghttp.NewRequest(ctx, http.MethodHead, u.repo.URL("blobs/"+u.blob.Digest.String())))
	return err == nil
}

func isSessionLost(err error) bool {
	code := reghttp.StatusOf(err)
	return code == http.StatusNotFound || code == http.StatusRequestedRangeNotSatisfiable
}

// start mounts the blob, or else opens a session.
func (u *blobUpload) start(ctx context.Context) error {
	answer, err := u.open(ctx)
	if err != nil {
		return err
	}
	if answer.status == http.StatusCreated {
		u.mounted = true
		return nil
	}

	if u.blob.content == nil {
		return reghttp.Permanent(u.blob.lacksBase(u.repo))
	}
	u.offset = 0
	return u.setSession(answer.location)
}

// open asks for a mount if it can. If that is refused, it asks for an upload.
func (u *blobUpload) open(ctx context.Context) (uploadAnswer, error) {
	target := u.repo.URL("blobs/uploads/")
	if u.mountFrom != nil {
		mount := withParameter(withParameter(target, "mount", u.blob.Digest.String()), "from", u.mountFrom.Path)
		answer, err := exchange(u.repo.ForPush(u.mountFrom), reghttp.NewRequest(ctx, http.MethodPost, mount))
		if reghttp.StatusOf(err) == 0 || reghttp.IsTransient(err) {
			return answer, err
		}
		u.mountFrom = nil
	}
	return exchange(u.repo, reghttp.NewRequest(ctx, http.MethodPost, target))
}

// recoverSession asks the registry how much it has. Without a clear answer, it drops the session.
func (u *blobUpload) recoverSession(ctx context.Context) {
	session := u.session
	u.session = nil

	answer, err := exchange(u.repo, reghttp.NewRequest(ctx, http.MethodGet, session))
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
	_, err := exchange(u.repo, reghttp.NewRequest(reghttp.WithPatience(ctx, commitPatience), http.MethodPut, commit))
	u.mayBeCommitted = err != nil && reghttp.IsTransient(err)
	return err
}

func (u *blobUpload) sendChunk(ctx context.Context) error {
	req := reghttp.NewRequest(ctx, http.MethodPatch, u.session)
	offset := u.offset
	size := u.blob.Size - offset
	if u.chunk > 0 {
		size = min(size, u.chunk)
	}
	if u.chunk > 0 || offset > 0 {
		req.Header.Set("Content-Range", fmt.Sprintf("%d-%d", offset, offset+size-1))
	}
	reghttp.SetBody(req, "application/octet-stream", size, func() io.Reader {
		return progress.NewReader(io.NewSectionReader(u.blob.content, offset, size), offset, u.blob.report)
	})

	answer, err := exchange(u.repo, req)
	if err != nil {
		if unreadable := oci.Readable(u.blob.content); unreadable != nil { // The registry is not at fault.
			return reghttp.Permanent(unreadable)
		}
		return u.afterFailedChunk(size, err)
	}

	u.offset += size
	return u.setSession(answer.location)
}

// afterFailedChunk picks the next request's size. A server's own failure says nothing of that, and Artifact
// Registry takes no chunks at all.
func (u *blobUpload) afterFailedChunk(size int64, err error) error {
	status := reghttp.StatusOf(err)
	wasChunk := size < u.blob.Size

	switch {
	case u.refusesChunks:
	case status == http.StatusRequestEntityTooLarge && size > minChunkForProxy:
		u.chunk = max(size/2, minChunkForProxy)
		return errOtherSize
	case wasChunk && slices.Contains(chunkRefusals, status):
		u.chunk, u.refusesChunks = 0, true
		return errOtherSize
	case status == 0, reghttp.IsProxyTimeout(status):
		u.chunk = max(size/2, min(cmp.Or(u.chunk, minChunk), minChunk))
	}
	return err
}

var chunkRefusals = []int{http.StatusBadRequest, http.StatusMethodNotAllowed, http.StatusNotImplemented}

func (u *blobUpload) setSession(location *url.URL) error {
	host := u.repo.Host
	if location == nil {
		return reghttp.Permanent(hint.Errorf("%s returned no upload location", host.Name).
			Hint("check that the address is a registry's, and that it is not read-only"))
	}
	if location.Scheme != "https" && !host.IsPlainHTTP() {
		return reghttp.Permanent(hint.Errorf("%s asks for the upload without TLS", host.Name).
			Hint(reghttp.HintExternalAddress))
	}

	u.session = location
	return nil
}

// exchange makes a request once.
func exchange(repo *registry.Repository, req *http.Request) (uploadAnswer, error) {
	resp, err := repo.SendOnce(req)
	if err != nil {
		return uploadAnswer{}, err
	}
	defer resp.Body.Close()

	location, _ := resp.Location()
	return uploadAnswer{status: resp.StatusCode, location: location, received: resp.Header.Get("Range")}, nil
}

// uploadAnswer is what matters of an answer during an upload.
type uploadAnswer struct {
	status   int
	location *url.URL // nil if there is none
	received string   // the range that the registry has, as 0-LAST
}

func withParameter(address *url.URL, key, value string) *url.URL {
	query := address.Query()
	query.Set(key, value)

	changed := *address
	changed.RawQuery = query.Encode()
	return &changed
}
