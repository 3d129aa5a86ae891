package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/ref"
)

// chaos gives a share of the requests one of many faults, and calls spent after a number of requests.
func chaos(seed uint64, share float64, after int64, spent func()) lab.Fault {
	var mu sync.Mutex
	var count atomic.Int64
	random := rand.New(rand.NewPCG(seed, 1))
	return func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		mu.Lock()
		faulty, kind, where := random.Float64() < share, random.IntN(8), random.Float64()
		mu.Unlock()
		if count.Add(1) == after {
			time.AfterFunc(time.Duration(where*float64(20*time.Millisecond)), spent)
		}
		switch {
		case !faulty:
		case kind < 2:
			w.WriteHeader([]int{http.StatusTooManyRequests, http.StatusBadGateway}[kind])
			return
		case kind == 2:
			panic(http.ErrAbortHandler)
		case kind == 3:
			req.Header.Del("Range")
		default:
			w = &lab.Body{ResponseWriter: w, Piece: func(p []byte, offset, size int64) ([]byte, bool) {
				at := int64(where*float64(size)) - offset
				switch {
				case at < 0 || at >= int64(len(p)):
					return p, false
				case kind == 4:
					p = append([]byte{}, p...)
					p[at] ^= 1
					return p, false
				case kind == 5:
					<-req.Context().Done()
				}
				return p[:at], true
			}}
		}
		next.ServeHTTP(w, req)
	}
}

// Each trial ends in the right bundle, or leaves the old file and says why; and the next run succeeds.
func TestPackTrials(t *testing.T) {
	sh, registry := world(t, small)
	registry.Put(etcd, lab.Synthetic(t, 5<<20)(ref.Split(etcd)))
	sh.Do(0, "imgprep pack --k8s v1.34.3 --runtime containerd@1.6.20")
	right, outcomes := lab.Read(t, sh.Path("bundle.tar")), map[int]int{}
	for seed := range uint64(lab.Trials(8)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			sh := sh.In(t).Set("IMGPREP_CACHE_DIR", lab.Dir(t))
			lab.Write(t, sh.Path("out.tar"), "old")
			signal, due := []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, 0}[random.IntN(3)], make(chan bool)
			faulty := registry.Behind(t, chaos(seed, 0.3*random.Float64(), 1+random.Int64N(40), func() { close(due) }))
			args := []string{"pack", "--k8s", "v1.34.3", "--runtime", "containerd@1.6.20", "-o", "out.tar", "--stall-timeout", "300ms"}
			pack := lab.Start(t, sh.Mirror(faulty).Command("imgprep", args...))
			select {
			case <-due:
			case <-pack.Ended:
			}
			code := pack.Stop(signal)
			outcomes[code]++
			got, log := lab.Read(t, sh.Path("out.tar")), lab.Read(t, pack.Log)
			if got != right && (got != "old" || code == 0) || !map[int]bool{0: true, 130: true, -1: signal != 0, 2: hasHint.MatchString(log)}[code] {
				t.Fatalf("exit %d, with a file of %d bytes:\n%s", code, len(got), log)
			}
			sh.Mirror(registry.URL).Run("imgprep", args[:len(args)-2]...).Exits(0)
			if entries, _ := os.ReadDir(sh.Dir); lab.Read(t, sh.Path("out.tar")) != right || len(entries) != 2 {
				t.Fatalf("the next run left a wrong bundle, or litter: %v", entries)
			}
		})
	}
	t.Logf("trials by exit code: %v", outcomes)
}

// requireSound fails if a name that CRI knows is not the bundle's image, or lacks content.
func requireSound(sh *lab.Shell, c *lab.Containerd, l *lock.Lock) {
	sh.T.Helper()
	for _, img := range l.Images {
		if got := c.Status(img.Name); got != nil && got.GetId() != img.Platforms[0].Config.String() {
			sh.T.Fatalf("%s points at %s", img.Name, got.GetId())
		}
	}
	sh.Do(0, `diff <(ctr images ls -q | sort) <(ctr images check --snapshotter %s | awk '$4 == "complete" && $NF == "true" {print $1}' | sort)`, c.Snapshotter)
	sh.Do(0, `cd %s/io.containerd.content.v1.content && ls blobs/sha256 | sed 's|.*|&  blobs/sha256/&|' | sha256sum --quiet --ignore-missing -c`, c.Root)
}

// Each trial kills load or containerd, at a moment spread over the time that a whole load takes.
func TestLoadTrials(t *testing.T) {
	sh, registry := packed(t, 2<<20)
	registry.Put("quay.io/a/mine:1", lab.Index(t, lab.Image(t, "amd64", v1.Config{}, lab.Noise(t, "base-amd64", 50_000), lab.Noise(t, "mine", 1000))))
	sh.Do(0, "imgprep pack --k8s v1.34.3 --role worker --sandbox-image quay.io/a/mine:1 -o mine.tar")
	l, took, outcomes := lockOf(sh, "bundle.tar"), map[string]time.Duration{}, map[int]int{}
	for _, binary := range containerds {
		start(sh, lab.ContainerdOptions{Binary: binary})
		took[binary] = sh.Do(0, "imgprep load").Took
	}
	for seed := range uint64(lab.Trials(4)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			sh, binary := sh.In(t), []string{lab.Containerd1, lab.Containerd2}[seed%2]
			c := start(sh, lab.ContainerdOptions{Binary: binary})
			sh.Do(0, "ctr images import --snapshotter %s mine.tar", c.Snapshotter)
			load := lab.Start(t, sh.Command("imgprep", "load"))
			time.Sleep(time.Duration(rand.New(rand.NewPCG(seed, 0)).Float64() * float64(took[binary])))
			if seed%4 < 2 {
				outcomes[load.Stop(syscall.SIGKILL)]++
			} else {
				c.Kill()
				code := load.Wait()
				if outcomes[code]++; code != 0 && (code != 2 || !hasHint.MatchString(lab.Read(t, load.Log))) {
					t.Fatalf("exit %d:\n%s", code, lab.Read(t, load.Log))
				}
				c.Restart()
			}
			requireSound(sh, c, l)
			sh.Do(0, "imgprep load && imgprep check --bundle bundle.tar && ctr images ls -q").Says("quay.io/a/mine:1")
			requireSound(sh, c, l)
		})
	}
	t.Logf("trials by load's exit code: %v", outcomes)
}
