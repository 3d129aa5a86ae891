package e2e_test

import (
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/imgprep/imgprep/e2e/lab"
)

func TestSameLockSameBytes(t *testing.T) {
	t.Parallel()

	sh, registry := packed(t, small)
	shuffle := func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		time.Sleep(rand.N(20 * time.Millisecond))
		next.ServeHTTP(w, req)
	}
	sh.Mirror(registry.Behind(t, shuffle))

	sh.Do(0, "imgprep pack --k8s v1.34.3 --cache-dir a -o shuffled.tar && cmp bundle.tar shuffled.tar")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --cache-dir b -o - | cmp - bundle.tar")
	sh.Do(0, "imgprep pack --k8s v1.34.3 -o /dev/stdout | cmp - bundle.tar")

	sh.Do(0, "tar -tf bundle.tar | sed -n 1,5p | xargs").
		Says("imgprep.lock oci-layout index.json manifest.json SHA256SUMS")
}

func TestPlatforms(t *testing.T) {
	t.Parallel()

	const attested, lone = "quay.io/a/attested:1", "quay.io/a/lone:1"

	sh, registry := world(t, small)
	amd64 := noiseImage(t, "amd64", "a")
	arm64 := noiseImage(t, "arm64", "b")

	t.Run("an attestation is left out", func(t *testing.T) {
		sh := sh.In(t)
		attestation := noiseImage(t, "unknown", "c")
		registry.Put(attested, mutate.AppendManifests(lab.Index(t, amd64, arm64), mutate.IndexAddendum{
			Add:        attestation,
			Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "unknown", Architecture: "unknown"}},
		}))

		sh.Do(0, "imgprep pack --k8s v1.34.3 --arch amd64,aarch64 --image %s", attested)
		sh.Do(0, "imgprep verify && tar -tf bundle.tar").Omits(digestOf(t, attestation).Hex)
		if img := imageOf(sh, "bundle.tar", attested); len(img.Platforms) != 2 {
			t.Errorf("platforms: %v", img.Platforms)
		}
	})

	t.Run("an image without an index", func(t *testing.T) {
		sh := sh.In(t)
		registry.Put(lone, amd64)

		sh.Do(0, "imgprep pack --k8s v1.34.3 --image %s", lone)
		sh.Do(2, "imgprep pack --k8s v1.34.3 --arch arm64 --image %s", lone).
			Refuses(lone, "it is for linux/amd64, not linux/arm64")
	})
}

func TestSchema1IsNamed(t *testing.T) {
	t.Parallel()

	const old = "quay.io/a/old:1"

	sh, registry := world(t, small)
	sh.Do(0, "skopeo copy --format v2s1 --src-tls-verify=false --dest-tls-verify=false docker://%s docker://%s",
		registry.Name(pause), registry.Name(old))

	sh.Do(2, "imgprep pack --k8s v1.34.3 --image %s", old).Refuses(old, "schema 1")
}

func TestAbsentCoverImageIsLeftOut(t *testing.T) {
	t.Parallel()

	const cover = "registry.k8s.io/pause:3.9"

	sh, registry := world(t, small)
	hideCover := func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		req.URL.Path = strings.Replace(req.URL.Path, "manifests/3.9", "manifests/absent", 1)
		next.ServeHTTP(w, req)
	}
	sh.Mirror(registry.Behind(t, hideCover))

	sh.Do(0, "imgprep lock --k8s v1.34.3").Warns("warning: an optional image is left out: " + cover + " (not found)")
	sh.Do(0, "imgprep lock --check && imgprep pack")
	sh.Do(0, "imgprep inspect").Says("left out: " + cover)

	// As the sandbox image it is required.
	sh.Do(2, "imgprep pack --k8s v1.34.3 --sandbox-image %s", cover).Refuses("pause:3.9", "404")
}

func TestBarePackTakesTheKubeadmOnPath(t *testing.T) {
	t.Parallel()

	sh, _ := world(t, small)
	sh.Do(2, "imgprep pack").Refuses("--k8s")

	sh.PrependPath(lab.Kubeadm(t, "1.34.3"))
	sh.Do(0, "imgprep pack -o bundle.tar").Warns("the kubeadm on PATH, v1.34.3").Says("for Kubernetes v1.34.3")
}

// holdLayers sends the start of each layer, and the rest once released is closed.
func holdLayers(released <-chan struct{}) lab.Fault {
	return func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		hold := func(p []byte, offset, size int64) ([]byte, bool) {
			if size >= small && offset > 0 {
				select {
				case <-released:
				case <-req.Context().Done():
				}
			}
			return p, false
		}
		next.ServeHTTP(&lab.Body{ResponseWriter: w, Piece: hold}, req)
	}
}

func TestProgressBarsOnlyOnATerminal(t *testing.T) {
	t.Parallel()

	const escapeSequence = "\x1b["

	sh, registry := world(t, small)
	sh.Set("TERM", "xterm")

	barsShown := make(chan struct{})
	sh.Mirror(registry.Behind(t, holdLayers(barsShown)))
	pack := lab.Start(t, sh.Command("script", "-qec", "stty cols 120 rows 40; imgprep pack --k8s v1.34.3", "/dev/null"))
	screenShows := func(text string) bool { return strings.Contains(lab.Read(t, pack.Log), text) }

	pack.Await(t, func() bool { return screenShows("KiB / ") })
	close(barsShown)
	if code := pack.Wait(); code != 0 || !screenShows(escapeSequence) || !screenShows("wrote bundle.tar") {
		t.Errorf("exit %d, with the screen %q", code, lab.Read(t, pack.Log))
	}

	// The slow link leaves time for bars, if there were any.
	sh.Mirror(registry.Behind(t, slow(200_000)))
	sh.Do(0, "imgprep cache prune && imgprep pack --k8s v1.34.3").Omits(escapeSequence)
}

func requireNoTemporaryFile(sh *lab.Shell, dir string) {
	sh.T.Helper()
	sh.Do(0, "find %s -name '*.tmp-*'", dir).Omits(".tmp-")
}

func TestFailedPackLeavesTheEarlierBundle(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)
	disk := lab.SmallDisk(t, "2m") // It has room for one bundle.
	sh.Do(0, "cp bundle.tar %s && cp bundle.tar earlier", disk)

	tests := []struct{ name, dir, flags, refusal string }{
		{name: "a bad version", dir: disk, flags: "--k8s 1.x", refusal: "is not a version"},
		{
			name: "no registry", dir: disk,
			flags:   "--k8s v1.34.3 --mirror registry.k8s.io=" + lab.FreeAddress(t),
			refusal: "cannot reach",
		},
		{
			name: "absent images", dir: disk,
			flags:   "--k8s v1.34.3 --image quay.io/a/absent:1 --image quay.io/a/gone:1",
			refusal: "404 Not Found: manifest unknown; so these 2 failed: quay.io/a/absent:1, quay.io/a/gone:1",
		},
		{name: "an absent platform", dir: disk, flags: "--k8s v1.34.3 --arch ppc64le", refusal: "not linux/ppc64le"},
		{name: "a full disk", dir: disk, flags: "--k8s v1.34.3 --arch amd64,arm64", refusal: "no space left"},
		{
			name: "a full cache", dir: ".",
			flags:   "--k8s v1.34.3 --cache-dir " + lab.SmallDisk(t, "500k"),
			refusal: "no space left",
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			sh := sh.In(t)
			sh.Do(2, "imgprep pack -o %s/bundle.tar %s", tt.dir, tt.flags).Refuses(tt.refusal)

			sh.Do(0, "cmp earlier %s/bundle.tar", tt.dir)
			requireNoTemporaryFile(sh, tt.dir)
		})
	}
}
