package reghttp

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/imgprep/imgprep/internal/image/oci"
)

// StatusError is a server's refusal. It names the host that refused, and never the URL, which may
// be signed.
type StatusError struct {
	Host       string
	Code       int
	detail     string
	retryAfter time.Duration
	redirected bool // the host is one that the registry sent the request on to
	isWrite    bool
	// hasNoQuota: its headers say that no request is left, for a long time.
	hasNoQuota bool
}

func newStatusError(resp *http.Response, redirected bool) *StatusError {
	return &StatusError{
		Host:       resp.Request.URL.Host,
		Code:       resp.StatusCode,
		detail:     firstMessage(resp.Body),
		retryAfter: parseRetryAfter(resp.Header.Get("Retry-After")),
		redirected: redirected,
		hasNoQuota: spentForLong.MatchString(resp.Header.Get("RateLimit-Remaining")),
		isWrite:    resp.Request.Method != http.MethodGet && resp.Request.Method != http.MethodHead,
	}
}

// spentForLong matches Docker Hub's count of the pulls that are left, with its window in seconds.
var spentForLong = regexp.MustCompile(`^0;\s*w=\d{4,}`)

// firstMessage is the first line of the first error in a registry's answer, if it has one.
func firstMessage(body io.Reader) string {
	var answer struct {
		Errors []struct{ Message string }
	}
	err := json.NewDecoder(body).Decode(&answer)
	if err != nil || len(answer.Errors) == 0 {
		return ""
	}

	line, _, _ := strings.Cut(answer.Errors[0].Message, "\n")
	return line
}

// parseRetryAfter reads seconds or a date. Anything else is no wait.
func parseRetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(header); err == nil {
		return time.Until(when)
	}
	return 0
}

func (e *StatusError) Error() string {
	message := fmt.Sprintf("%s answered %d %s", e.Host, e.Code, http.StatusText(e.Code))
	if e.detail == "" {
		return message
	}
	return message + ": " + e.detail
}

// Is maps the status to the errors that all sources share. Only the registry itself can deny access, and not a host
// that it redirects to.
func (e *StatusError) Is(target error) bool {
	if target == ErrWithheld {
		return e.Code == http.StatusPreconditionFailed && !e.isWrite
	}
	return target == oci.ErrNotFound && e.Code == http.StatusNotFound || target == oci.ErrDenied && e.isDenial()
}

func (e *StatusError) isTransient() bool {
	switch {
	case e.isSpentQuota():
		return false
	case e.Code == http.StatusTooManyRequests, IsProxyTimeout(e.Code):
		return true
	case e.redirected:
		// A signed URL that has expired is refused, and the registry will give a new one.
		return e.Code != http.StatusNotFound
	default:
		return e.Code >= http.StatusInternalServerError && e.Code != http.StatusNotImplemented
	}
}

func (e *StatusError) isDenial() bool {
	return !e.redirected && (e.Code == http.StatusUnauthorized || e.Code == http.StatusForbidden)
}

// isSpentQuota reports whether Docker Hub's limit on pulls is reached, which lasts for hours. The message tells that
// from a short throttle, or for a HEAD the headers do.
func (e *StatusError) isSpentQuota() bool {
	return e.Code == http.StatusTooManyRequests && (e.hasNoQuota || strings.Contains(e.detail, "pull rate limit"))
}

// hintForWrite is the way out of a push that Harbor, ECR, zot or a proxy refuses. It is empty for any other refusal.
func (e *StatusError) hintForWrite() string {
	detail := strings.ToLower(e.detail)
	lacksProject := strings.Contains(detail, "project") && strings.Contains(detail, "not found")

	switch {
	case !e.isWrite:
		return ""
	case lacksProject, strings.Contains(detail, "invalid repository name"):
		return "Harbor takes images only into a project that exists; create one, and push to HOST/PROJECT"
	case e.Code == http.StatusNotFound:
		return "a registry such as ECR needs each repository created first; `imgprep push --dry-run` lists them"
	case e.Code == http.StatusUnsupportedMediaType:
		return `zot takes Docker's manifests only with "compat": ["docker2s2"] under "http" in its config`
	case e.Code == http.StatusPreconditionFailed, strings.Contains(detail, "immutable"):
		return "the tag is immutable, and has other content; pack all architectures at once, and push to a new path"
	case e.Code == http.StatusRequestEntityTooLarge:
		return "raise the limit on a request's size in the proxy before the registry"
	case e.isDenial():
		return "check that the project or namespace exists, and that the user of `docker login` may push there"
	default:
		return ""
	}
}

func (e *StatusError) hint() string {
	if forWrite := e.hintForWrite(); forWrite != "" {
		return forWrite
	}

	switch {
	case e.Code == http.StatusTooManyRequests && (e.isSpentQuota() || e.Host == dockerHubHost):
		return "the registry's pull rate limit is reached; run `docker login`, or fetch from elsewhere with " +
			"--mirror FROM=TO"
	case e.Is(ErrWithheld):
		return HintPolicy
	case e.Code == http.StatusNotFound:
		return "check the version and the name, and that a mirror has the image"
	case e.redirected && e.Code < http.StatusInternalServerError:
		return fmt.Sprintf("the registry redirects to %s; a firewall or proxy must allow that host too", e.Host)
	case e.isDenial():
		return "check the name, and the credentials that `docker login` stored for this registry"
	case e.Code == http.StatusTooManyRequests:
		return "run the command again later, with fewer --jobs; it resumes where it stopped"
	default:
		return "run the command again later; it resumes where it stopped"
	}
}
