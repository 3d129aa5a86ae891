package registry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/imgprep/imgprep/internal/hint"
)

const (
	maxRedirects = 10
	// maxFailures counts failures in a row that brought no new byte. With the doubling wait, they
	// ride out an outage of about half a minute.
	maxFailures   = 9
	maxRetryAfter = 5 * time.Minute
)

// request is one HTTP request, which can be sent again.
type request struct {
	repo   *repository // nil for a plain download
	method string
	tail   string   // under /v2/REPOSITORY/
	url    *url.URL // if set, it replaces tail
	header http.Header
	scopes []string // for a token; pull on repo if empty
	body   func() io.Reader
	size   int64
}

// retry calls attempt, in one of the client's slots, until it succeeds or is hopeless. An attempt
// that made progress starts the count of failures again.
func (c *Client) retry(ctx context.Context, repo *repository, attempt func() (progress bool, err error)) error {
	if c.Offline {
		return hint.Errorf("it is not in the cache, and --offline is given").Hint("run the command once with a network")
	}
	for failures := 0; ; {
		if err := c.slots.Acquire(ctx, 1); err != nil {
			return err
		}
		progress, err := attempt()
		c.slots.Release(1)
		if err == nil {
			return nil
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
		if failures++; progress {
			failures = 0
		}
		wait := c.Backoff << max(failures-1, 0)
		wait += rand.N(wait/2 + 1)
		limit := maxFailures
		if e, ok := errors.AsType[*statusError](err); ok {
			if wait = max(wait, e.retryAfter); e.redirected && e.code < http.StatusTooManyRequests {
				limit = 4
			}
		} else if op, ok := errors.AsType[*net.OpError](err); ok && op.Op != "read" && (repo == nil || !repo.answered.Load()) {
			limit = 3 // More likely a wrong address than an outage.
		}
		if !transient(err) || failures >= limit || wait > maxRetryAfter {
			return advise(err)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// send makes a request once. It answers challenges and follows redirects, and turns any status
// but 2xx into an error.
func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	u, challenges := r.url, 0
	if u == nil {
		u = r.repo.url(r.tail)
	}
	redirected := r.repo != nil && !r.repo.owns(u)
	for range maxRedirects {
		authorization := ""
		own := r.repo != nil && r.repo.owns(u)
		if own {
			r.repo.mu.Lock()
			authorization = r.repo.authorization
			r.repo.mu.Unlock()
		}
		resp, err := c.roundTrip(ctx, r, u, authorization)
		if err != nil && r.repo != nil && r.repo.mayPlain && u.Host == r.repo.name && u.Scheme == "https" && isPlainHTTP(err) {
			r.repo.plain.Store(true)
			u = r.repo.url(r.tail)
			continue
		} else if err != nil {
			return nil, unreachable(u.Host, err)
		}
		if r.repo != nil {
			r.repo.answered.Store(true)
		}
		if resp.StatusCode/100 == 2 {
			return resp, nil
		}
		refused := refusal(resp, redirected)
		_ = resp.Body.Close()
		next, noLocation := resp.Location()
		switch {
		case resp.StatusCode == http.StatusUnauthorized && own && challenges < 3:
			challenges++
			if r.scopes == nil {
				r.scopes = []string{"repository:" + r.repo.path + ":pull"}
			}
			if err := c.authorize(ctx, r.repo, authorization, resp.Header.Values("WWW-Authenticate"), r.scopes); err != nil {
				return nil, err
			}
		case resp.StatusCode/100 != 3 || noLocation != nil:
			return nil, refused
		case next.Scheme != "https" && (next.Scheme != "http" || u.Scheme != "http" && (!isLoopback(next.Host) || !isLoopback(u.Host))):
			return nil, permanent{hint.Errorf("%s redirects to %s without TLS", u.Host, next.Host).Hint("have the registry's keeper correct its external address")}
		default:
			u, redirected = next, r.repo == nil || !r.repo.owns(next)
		}
	}
	return nil, permanent{fmt.Errorf("%s redirects more than %d times", u.Host, maxRedirects)}
}

// roundTrip ends a request whose connection falls silent, in either direction, for c.Stall.
func (c *Client) roundTrip(ctx context.Context, r request, u *url.URL, authorization string) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	watch := &watchdog{ctx: ctx, host: u.Host, limit: c.Stall}
	watch.timer = time.AfterFunc(c.Stall, func() { cancel(fmt.Errorf("silent for %s", c.Stall)) })
	stop := func() { watch.timer.Stop(); cancel(nil) }

	req := (&http.Request{Method: r.method, URL: u, Header: http.Header{"User-Agent": {"imgprep"}}, ContentLength: r.size}).WithContext(ctx)
	maps.Copy(req.Header, r.header)
	if authorization != "" {
		req.Header.Set("Authorization", authorization)
	}
	if r.size > 0 {
		req.Body = watchedBody{watch, r.body(), func() error { return nil }}
	}
	resp, err := c.transport.RoundTrip(req)
	if err != nil {
		stop()
		return nil, err
	}
	body := resp.Body
	resp.Body = watchedBody{watch, body, func() error { defer stop(); return body.Close() }}
	return resp, nil
}

type watchdog struct {
	ctx   context.Context
	host  string
	timer *time.Timer
	limit time.Duration
}

type watchedBody struct {
	*watchdog
	r     io.Reader
	close func() error
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.limit)
	n, err := b.r.Read(p)
	b.timer.Reset(b.limit)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("the transfer with %s broke off: %w", b.host, err)
	}
	return n, err
}

func (b watchedBody) Close() error { return b.close() }

// read fetches a small body whole, and tries again while check refuses it.
func (c *Client) read(ctx context.Context, r request, limit int64, check func(http.Header, []byte) error) (data []byte, err error) {
	err = c.retry(ctx, r.repo, func() (bool, error) {
		resp, err := c.send(ctx, r)
		if err != nil {
			return false, err
		}
		defer resp.Body.Close()
		if data, err = io.ReadAll(io.LimitReader(resp.Body, limit+1)); err != nil {
			return false, err
		} else if int64(len(data)) > limit {
			return false, permanent{hint.Errorf("%s sent more than the limit of %d MiB", resp.Request.URL.Host, limit>>20).Hint("check that the address is right")}
		}
		return false, check(resp.Header, data)
	})
	return data, err
}

// Download fetches a plain URL with the retries, proxy and trust of the client.
func (c *Client) Download(ctx context.Context, address string, limit int64) ([]byte, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	return c.read(ctx, request{method: http.MethodGet, url: u}, limit, func(http.Header, []byte) error { return nil })
}
