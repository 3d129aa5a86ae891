package registry

import (
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/imgprep/imgprep/internal/hint"
)

// statusError is a server's refusal. It names the host that refused, which after a redirect is not
// the registry, and never the address, which may be signed.
type statusError struct {
	host       string
	code       int
	detail     string
	retryAfter time.Duration
	redirected bool
}

func (e *statusError) Error() string {
	return strings.TrimSuffix(fmt.Sprintf("%s answered %d %s: %s", e.host, e.code, http.StatusText(e.code), e.detail), ": ")
}

func status(err error) int {
	if e, ok := errors.AsType[*statusError](err); ok {
		return e.code
	}
	return 0
}

func refusal(resp *http.Response, redirected bool) error {
	e := &statusError{host: resp.Request.URL.Host, code: resp.StatusCode, redirected: redirected}
	var body struct{ Errors []struct{ Message string } }
	if json.NewDecoder(io.LimitReader(resp.Body, 4<<10)).Decode(&body) == nil && len(body.Errors) > 0 {
		e.detail, _, _ = strings.Cut(body.Errors[0].Message, "\n")
	}
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(after, 10, 31); err == nil {
		e.retryAfter = time.Duration(seconds) * time.Second
	} else if when, err := http.ParseTime(after); err == nil {
		e.retryAfter = time.Until(when)
	}
	return e
}

// permanent marks a failure that no retry will mend.
type permanent struct{ error }

func (p permanent) Unwrap() error { return p.error }

// unreachable explains a failure below HTTP.
func unreachable(host string, err error) error {
	if e, ok := errors.AsType[*url.Error](err); ok {
		err = e.Err
	}
	out := hint.Errorf("cannot reach %s: %w", host, err)
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	dns, _ := errors.AsType[*net.DNSError](err)
	switch {
	case badCertificate:
		return permanent{out.Hint("if a private CA or a proxy signs its certificate, give that CA's with --ca-file")}
	case isPlainHTTP(err):
		return permanent{out.Hint("it speaks plain HTTP; to allow that, write http://%s", host)}
	}
	out = out.Hint("check the network and HTTPS_PROXY, or fetch from elsewhere with --mirror FROM=TO")
	if dns != nil && dns.IsNotFound {
		return permanent{out}
	}
	return out
}

func isPlainHTTP(err error) bool {
	record, ok := errors.AsType[tls.RecordHeaderError](err)
	return ok && string(record.RecordHeader[:]) == "HTTP/"
}

// transient reports whether trying again could help.
func transient(err error) bool {
	_, isPermanent := errors.AsType[permanent](err)
	_, isLocal := errors.AsType[*fs.PathError](err)
	if e, ok := errors.AsType[*statusError](err); ok {
		// A signed address that has expired is refused; the registry will give a new one.
		return e.code == http.StatusRequestTimeout || e.code == http.StatusTooManyRequests ||
			e.code >= 500 && e.code != http.StatusNotImplemented || e.redirected && e.code != http.StatusNotFound
	}
	return !isPermanent && !isLocal
}

// advise adds the way out to a refusal.
func advise(err error) error {
	e, ok := errors.AsType[*statusError](err)
	switch {
	case !ok && len(hint.Of(err)) == 0:
		return hint.Wrap(err).Hint("run the command again; it resumes where it stopped")
	case !ok:
		return err
	case e.code == http.StatusNotFound:
		return hint.Wrap(err).Hint("check the version and the name, and that a mirror holds the image")
	case e.redirected && e.code < 500:
		return hint.Wrap(err).Hint("the registry redirects to %s; a firewall or proxy must allow that host too", e.host)
	case e.code == http.StatusUnauthorized || e.code == http.StatusForbidden:
		return hint.Wrap(err).Hint("check the name, and the credentials that `docker login` stored for this registry")
	case e.code == http.StatusTooManyRequests:
		return hint.Wrap(err).Hint("run the command again later, with fewer --jobs; it resumes where it stopped")
	}
	return hint.Wrap(err).Hint("run the command again later; it resumes where it stopped")
}

// IsNotFound reports whether a server answered that it has no such thing.
func IsNotFound(err error) bool { return status(err) == http.StatusNotFound }

// IsDenied reports whether the registry itself, and not a host that it redirected to, refused access.
func IsDenied(err error) bool {
	e, ok := errors.AsType[*statusError](err)
	return ok && !e.redirected && (e.code == http.StatusUnauthorized || e.code == http.StatusForbidden)
}
