package registry

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/imgprep/imgprep/internal/ref"
)

// reachTimeout is all the time that Reach gives a host.
const reachTimeout = 5 * time.Second

// Reach fails within seconds if an image's registry does not work, where a fetch would retry for minutes. It is for
// an image whose host may be no registry at all. Each host is asked once.
func (c *Client) Reach(ctx context.Context, name ref.Name) error {
	if c.Offline {
		return nil
	}

	h := c.source(name).host
	h.reachOnce.Do(func() {
		ctx, cancel := context.WithTimeout(ctx, min(reachTimeout, c.Stall))
		defer cancel()

		for failures := range maxFirstDials {
			h.reachErr = c.ping(ctx, h)
			if h.reachErr == nil || !isTransient(h.reachErr) || ctx.Err() != nil {
				return
			}
			time.Sleep(c.retry.wait(failures, h.reachErr))
		}
	})
	return h.reachErr
}

// ping takes any answer but a server's own failure, a challenge and a redirect included.
func (c *Client) ping(ctx context.Context, h *host) error {
	route := &probeTransport{next: c.connections, host: h}
	root := &url.URL{Scheme: h.scheme(), Host: h.name, Path: "/v2/"}

	resp, err := route.RoundTrip(newRequest(ctx, http.MethodGet, root))
	if err != nil {
		return unreachable(h.name, err)
	}
	discard(resp)

	if resp.StatusCode >= http.StatusInternalServerError {
		return fmt.Errorf("%s answers with status %d", h.name, resp.StatusCode)
	}
	return nil
}
