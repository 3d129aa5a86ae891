package e2e_test

import (
	"bytes"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/imgprep/imgprep/e2e/lab"
)

// repack packs with a cold cache, and requires the bytes of bundle.tar.
func repack(sh *lab.Shell, flags string) lab.Result {
	sh.T.Helper()

	result := sh.Do(0, "imgprep pack --k8s v1.34.3 --cache-dir %s -o again.tar %s", lab.Dir(sh.T), flags)
	sh.Do(0, "cmp bundle.tar again.tar")
	return result
}

func TestBrokenTransfersResume(t *testing.T) {
	t.Parallel()

	sh, registry := packed(t, large)
	whole := fileSize(t, sh.Path("bundle.tar"))

	requireSentAtMost := func(t *testing.T, percent int64, link *lateBreak) {
		t.Helper()
		if sent := link.sent.Load(); sent > whole*percent/100 {
			t.Errorf("%d bytes were sent for a bundle of %d", sent, whole)
		}
	}

	t.Run("dropped", func(t *testing.T) {
		link := &lateBreak{}
		repack(sh.In(t).Mirror(registry.Behind(t, link.fault)), "")
		requireSentAtMost(t, 105, link)
	})

	t.Run("stalled", func(t *testing.T) {
		// A busy machine must not look like a stall, since the bytes in flight would be sent again.
		link := &lateBreak{stall: true}
		repack(sh.In(t).Mirror(registry.Behind(t, link.fault)), "--stall-timeout 5s")
		requireSentAtMost(t, 105, link)
	})

	t.Run("the server ignores Range", func(t *testing.T) {
		link := &lateBreak{}
		ignoreRange := func(w http.ResponseWriter, req *http.Request, next http.Handler) {
			req.Header.Del("Range")
			link.fault(w, req, next)
		}
		repack(sh.In(t).Mirror(registry.Behind(t, ignoreRange)), "")
	})

	for signal, wantCode := range map[syscall.Signal]int{syscall.SIGKILL: -1, syscall.SIGINT: 130} {
		t.Run("across runs: "+signal.String(), func(t *testing.T) {
			link := &lateBreak{stall: true}
			cache := lab.Dir(t)
			sh := sh.In(t).Mirror(registry.Behind(t, link.fault)).Set("IMGPREP_CACHE_DIR", cache)

			// The first run waits at the stall, however late the signal comes.
			args := []string{"pack", "--k8s", "v1.34.3", "-o", "again.tar", "--stall-timeout", "1h"}
			pack := lab.Start(t, sh.Command("imgprep", args...))
			most := whole * 85 / 100
			pack.Await(t, func() bool { return link.sent.Load() > most && noiseUnder(cache) > most })
			if code := pack.Stop(signal); code != wantCode {
				t.Errorf("exit %d, want %d", code, wantCode)
			}

			sh.Do(0, "imgprep pack --k8s v1.34.3 -o again.tar")
			sh.Do(0, "cmp bundle.tar again.tar")
			requireNoTemporaryFile(sh, ".")
			requireSentAtMost(t, 120, link)
		})
	}
}

// noiseUnder tells how much of lab.Noise has reached the files under a directory. A partial download has
// holes, so it counts the bytes that are not zero. It skips a file that is renamed meanwhile.
func noiseUnder(dir string) int64 {
	var total int64
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path)
		total += int64(len(data) - bytes.Count(data, []byte{0}))
		return nil
	})
	return total
}

func TestRetryAfter(t *testing.T) {
	t.Parallel()

	sh, registry := packed(t, small)

	var firstAsked sync.Map
	limitEtcd := func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if !strings.HasSuffix(req.URL.Path, "/3.6.5-0") {
			next.ServeHTTP(w, req)
			return
		}

		first, again := firstAsked.LoadOrStore(req.URL.Path, time.Now())
		switch {
		case !again:
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		case time.Since(first.(time.Time)) < 2*time.Second:
			http.Error(w, "too soon", http.StatusBadRequest)
		default:
			next.ServeHTTP(w, req)
		}
	}

	repack(sh.Mirror(registry.Behind(t, limitEtcd)), "")
}

func TestJobsBoundTheRequests(t *testing.T) {
	t.Parallel()

	sh, registry := packed(t, large)

	var clients sync.Map
	noteClient := func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		clients.Store(req.RemoteAddr, true)
		next.ServeHTTP(w, req)
	}
	repack(sh.Mirror(registry.Behind(t, noteClient)), "--jobs 3")

	connections := 0
	for range clients.Range {
		connections++
	}
	if connections < 2 || connections > 3 {
		t.Errorf("%d connections, want 2 or 3", connections)
	}
}

func TestAlteredBytesNeverEnter(t *testing.T) {
	t.Parallel()

	sh, registry := world(t, small)
	sh.Mirror(registry.Behind(t, alterKubeLayers))

	sh.Do(2, "imgprep pack --k8s v1.34.3").
		Refuses("wrong content", "kube-apiserver", "kube-proxy", "kube-scheduler", "kube-controller-manager").
		Omits("etcd")

	sh.Do(0, "test ! -e bundle.tar")
	sh.Do(0, `cd $IMGPREP_CACHE_DIR/v1/blobs
		for blob in *; do echo "$blob  $blob"; done | sha256sum --quiet -c`)
}

// alterKubeLayers flips a bit in the layer that each kube-* image has to itself.
func alterKubeLayers(w http.ResponseWriter, req *http.Request, next http.Handler) {
	flip := func(p []byte, offset, size int64) ([]byte, bool) {
		if size >= small && offset == 0 && strings.Contains(req.URL.Path, "/kube-") {
			return flipBit(p, 0), false
		}
		return p, false
	}
	next.ServeHTTP(&lab.Body{ResponseWriter: w, Piece: flip}, req)
}

// flipBit returns a copy, since a writer may not change what it is given.
func flipBit(p []byte, at int64) []byte {
	altered := slices.Clone(p)
	altered[at] ^= 1
	return altered
}
