package e2e_test

import (
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/imgprep/imgprep/e2e/lab"
)

// This file has the faults that several tests put before a registry.

func noFault(w http.ResponseWriter, req *http.Request, next http.Handler) {
	next.ServeHTTP(w, req)
}

// slow limits each response to a number of bytes a second.
func slow(rate int64) lab.Fault {
	return func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		begun := time.Now()
		var sent int64

		throttle := func(p []byte, _, _ int64) ([]byte, bool) {
			sent += int64(len(p))
			due := begun.Add(time.Duration(sent * int64(time.Second) / rate))
			time.Sleep(time.Until(due))
			return p, false
		}
		next.ServeHTTP(&lab.Body{ResponseWriter: w, Piece: throttle}, req)
	}
}

// awaitHangUp stalls a request until the client gives it up.
func awaitHangUp(req *http.Request) {
	<-req.Context().Done()
}

// lateBreak breaks off the transfer of each large blob once, at 90% of its length.
type lateBreak struct {
	// stall has the connection fall silent. Otherwise it is dropped.
	stall bool
	// sent counts the bytes of every response.
	sent atomic.Int64

	brokenPaths sync.Map
}

func (b *lateBreak) fault(w http.ResponseWriter, req *http.Request, next http.Handler) {
	cut := func(p []byte, offset, size int64) ([]byte, bool) {
		keep := size*9/10 - offset
		holdsMark := size >= 1<<20 && 0 <= keep && keep < int64(len(p))
		if !holdsMark || !b.firstTime(req) {
			b.sent.Add(int64(len(p)))
			return p, false
		}

		if b.stall {
			awaitHangUp(req)
		}
		b.sent.Add(keep)
		return p[:keep], true
	}
	next.ServeHTTP(&lab.Body{ResponseWriter: w, Piece: cut}, req)
}

func (b *lateBreak) firstTime(req *http.Request) bool {
	_, seen := b.brokenPaths.LoadOrStore(req.URL.Path, true)
	return !seen
}
