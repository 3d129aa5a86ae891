package lab

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
)

// Silent is the log of a server whose clients are meant to fail.
var Silent = log.New(io.Discard, "", 0)

// Fault stands between a client and a working registry. It calls next to pass a request on.
type Fault func(w http.ResponseWriter, req *http.Request, next http.Handler)

// Behind returns the URL of a server that puts a fault before the registry.
func (r *Registry) Behind(t T, fault Fault) string {
	server := httptest.NewServer(r.Handler(t, fault))
	t.Cleanup(func() {
		server.CloseClientConnections() // Close would wait for the requests that a fault holds.
		server.Close()
	})
	return server.URL
}

// Handler is the registry behind a fault, for a server of the caller's.
func (r *Registry) Handler(t T, fault Fault) http.Handler {
	target, err := url.Parse(r.URL)
	Check(t, err)

	transport := &http.Transport{MaxIdleConnsPerHost: 64}
	t.Cleanup(transport.CloseIdleConnections)

	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport = transport
	proxy.ErrorLog = Silent

	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		fault(w, req, proxy)
	})
}

// Body is a ResponseWriter that lets a Fault change, delay or cut the body of a response.
type Body struct {
	http.ResponseWriter
	// Piece gets each piece of the body, with its offset in the whole blob and the blob's size. It
	// returns what is to be sent, and whether to drop the connection after that.
	Piece func(p []byte, offset, size int64) (send []byte, drop bool)

	written int64
}

func (b *Body) Write(p []byte) (int, error) {
	start, size := b.extent()
	send, drop := b.Piece(p, start+b.written, size)
	b.written += int64(len(p))

	_, err := b.ResponseWriter.Write(send)
	if drop {
		_ = http.NewResponseController(b.ResponseWriter).Flush()
		panic(http.ErrAbortHandler)
	}
	return len(p), err
}

// extent returns where in the blob the response starts, and the size of the whole blob, or 0 if that is unknown.
func (b *Body) extent() (start, size int64) {
	var end int64
	if _, err := fmt.Sscanf(b.Header().Get("Content-Range"), "bytes %d-%d/%d", &start, &end, &size); err == nil {
		return start, size
	}

	_, _ = fmt.Sscan(b.Header().Get("Content-Length"), &size)
	return 0, size
}
