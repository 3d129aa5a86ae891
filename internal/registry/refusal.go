package registry

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// refusalTransport turns any status but 2xx into a *statusError, so that the code above it meets
// every kind of failure in one way.
type refusalTransport struct {
	next http.RoundTripper
	host *host // nil for a server that is no registry
}

func (t *refusalTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()

	return nil, &statusError{
		host:       resp.Request.URL.Host,
		code:       resp.StatusCode,
		detail:     firstMessage(resp.Body),
		retryAfter: parseRetryAfter(resp.Header.Get("Retry-After")),
		redirected: t.answeredByAnother(resp),
	}
}

func (t *refusalTransport) answeredByAnother(resp *http.Response) bool {
	if t.host == nil {
		return resp.Request.Response != nil
	}
	return !t.host.owns(resp.Request.URL)
}

// firstMessage is the first line of the first error in a registry's answer, if it has one.
func firstMessage(body io.Reader) string {
	var answer struct {
		Errors []struct{ Message string }
	}
	err := json.NewDecoder(io.LimitReader(body, maxRefusalBody)).Decode(&answer)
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

// statusError is a server's refusal. It names the host that refused, and never the URL, which may
// be signed.
type statusError struct {
	host       string
	code       int
	detail     string
	retryAfter time.Duration
	redirected bool // the host is one that the registry sent the request on to
}

func (e *statusError) Error() string {
	message := fmt.Sprintf("%s answered %d %s", e.host, e.code, http.StatusText(e.code))
	if e.detail == "" {
		return message
	}
	return message + ": " + e.detail
}

func (e *statusError) isTransient() bool {
	switch {
	case e.code == http.StatusRequestTimeout, e.code == http.StatusTooManyRequests:
		return true
	case e.redirected:
		// A signed URL that has expired is refused, and the registry will give a new one.
		return e.code != http.StatusNotFound
	default:
		return e.code >= http.StatusInternalServerError && e.code != http.StatusNotImplemented
	}
}

func (e *statusError) isDenial() bool {
	return !e.redirected && (e.code == http.StatusUnauthorized || e.code == http.StatusForbidden)
}

func (e *statusError) hint() string {
	switch {
	case e.code == http.StatusNotFound:
		return "check the version and the name, and that a mirror holds the image"
	case e.redirected && e.code < http.StatusInternalServerError:
		return fmt.Sprintf("the registry redirects to %s; a firewall or proxy must allow that host too", e.host)
	case e.isDenial():
		return "check the name, and the credentials that `docker login` stored for this registry"
	case e.code == http.StatusTooManyRequests:
		return "run the command again later, with fewer --jobs; it resumes where it stopped"
	default:
		return "run the command again later; it resumes where it stopped"
	}
}
