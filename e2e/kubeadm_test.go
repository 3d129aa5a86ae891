package e2e_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/imgprep/imgprep/e2e/lab"
)

const laterPatchDoubt = "is newer than imgprep's table of releases"

// futureKubeadm is a script that has the real kubeadm 1.34.3 pass for v1.34.99, which is beyond the release data.
func futureKubeadm(t *testing.T) string {
	return fmt.Sprintf(`#!/bin/sh
if [ "$1" = version ]; then
	echo v1.34.99
	exit
fi
exec %s/kubeadm "$@"
`, lab.Kubeadm(t, "1.34.3"))
}

func TestAsksTheKubeadmThatIsNamed(t *testing.T) {
	t.Parallel()

	sh := lab.NewShell(t, imgprep)

	sh.Do(0, "imgprep list --kubeadm %s/kubeadm --k8s v1.29.1 --explain", lab.Kubeadm(t, "1.30.3")).
		Says("kube-proxy:v1.29.1", "imgprep ran that kubeadm", "pause:3.6")
	sh.Do(2, "imgprep list --kubeadm /bin/true").Refuses("is not a kubeadm")
}

func TestAsksTheKubeadmOnPathBeyondTheData(t *testing.T) {
	t.Parallel()

	const config = `apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
imageRepository: example.com/k8s
dns: {imageTag: v9}
`
	sh := lab.NewShell(t, imgprep)
	lab.Write(t, sh.Path("kubeadm.yaml"), config)
	sh.Do(2, "imgprep list --k8s v1.99.0").Refuses("not in imgprep's table of releases", "--fetch-kubeadm")
	sh.Do(0, "imgprep list --k8s v1.34.99").Says("kube-apiserver:v1.34.99").Warns(laterPatchDoubt, "--fetch-kubeadm")

	lab.Write(t, sh.Path("bin/kubeadm"), futureKubeadm(t))
	sh.PrependPath(sh.Path("bin"))
	sh.Do(0, "imgprep list --k8s v1.34.99 --runtime containerd@1.6.20").
		Says("kube-apiserver:v1.34.99", etcd, "registry.k8s.io/pause:3.6")
	sh.Do(0, "imgprep list --config kubeadm.yaml").
		Says("example.com/k8s/kube-proxy:v1.34.99", "example.com/k8s/coredns:v9")

	// It answers only for its own version.
	sh.Do(0, "imgprep list --k8s v1.34.98").Warns(laterPatchDoubt)
}

func TestFetchKubeadm(t *testing.T) {
	t.Parallel()

	const list = "imgprep list --k8s v1.34.99 --fetch-kubeadm"

	sh := lab.NewShell(t, imgprep)
	server := httptest.NewServer(http.FileServer(http.Dir(sh.Dir)))
	defer server.Close()
	sh.Set("IMGPREP_KUBEADM_URL", server.URL)

	// No checksum is published.
	genuine := futureKubeadm(t)
	binary := lab.Write(t, sh.Path("v1.34.99/bin/linux/amd64/kubeadm"), genuine)
	sh.Do(2, list).Refuses("404")

	// Another program is served, and must not run.
	lab.Write(t, binary+".sha256", fmt.Sprintf("%x\n", sha256.Sum256([]byte(genuine))))
	lab.Write(t, binary, "#!/bin/sh\n: >"+sh.Path("ran")+"\n")
	sh.Do(2, list).Refuses("does not match its published checksum")
	sh.Do(0, "test ! -e ran")

	lab.Write(t, binary, genuine)
	sh.Do(0, list).Says("kube-apiserver:v1.34.99", "pause:3.6")

	// The download is in the cache.
	server.Close()
	sh.Do(0, list).Says("kube-apiserver:v1.34.99")
}

// laterPatch starts a project for v1.34.99, with a registry that has the images of the newest known patch.
func laterPatch(t *testing.T) (*lab.Shell, *lab.Registry) {
	sh, registry := world(t, small)
	registry.Fill("v1.34.99", lab.Synthetic(t, small))
	lab.Write(t, sh.Path("imgprep.yaml"), "k8s: v1.34.99\nruntime: containerd@1.6.20\n")
	return sh, registry
}

func TestLockAndPackAskTheKubeadmOfALaterPatch(t *testing.T) {
	t.Parallel()
	const newEtcd = "registry.k8s.io/etcd:3.6.99-0"

	sh, registry := laterPatch(t)
	registry.Put(newEtcd, noiseImage(t, runtime.GOARCH, "etcd"))
	downloads := lab.StartDownloads(t)
	withNewEtcd := strings.Replace(futureKubeadm(t), `"$@"`, `"$@" | /bin/sed s/3.6.5-0/3.6.99-0/`, 1)
	downloads.Publish("v1.34.99", runtime.GOARCH, "kubeadm", withNewEtcd)

	// The download follows --mirror.
	sh.Set("IMGPREP_KUBEADM_URL", "https://downloads.test/release")
	sh.Set("IMGPREP_MIRROR", sh.Get("IMGPREP_MIRROR")+",downloads.test/release="+downloads.URL)

	sh.Do(0, "imgprep list").Says(etcd).Warns(laterPatchDoubt)
	if count := downloads.Requests.Load(); count > 0 {
		t.Errorf("list made %d requests", count)
	}

	sh.Do(0, "imgprep pack && imgprep inspect").Says(newEtcd).Omits(etcd, laterPatchDoubt)
	sh.Do(0, "imgprep lock && imgprep lock --check").Omits(laterPatchDoubt)

	// Where that kubeadm is not to be had, the lock has its answer.
	sh.Set("IMGPREP_KUBEADM_URL", downloads.URL+"/gone").Set("IMGPREP_CACHE_DIR", sh.Path("other-cache"))
	sh.Do(0, "imgprep list").Says(newEtcd).Omits(etcd, laterPatchDoubt)
	sh.Do(0, "imgprep pack -o again.tar && cmp bundle.tar again.tar")
}

func TestAFailedDownloadLeavesTheDoubtAboutALaterPatch(t *testing.T) {
	t.Parallel()

	for name, handler := range map[string]http.HandlerFunc{
		"absent":         http.NotFound,
		"overloaded":     func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"silent":         func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"wrong checksum": func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "<html>Log in</html>") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := httptest.NewServer(handler)
			defer server.Close()

			sh, _ := laterPatch(t)
			sh.Set("IMGPREP_KUBEADM_URL", server.URL)
			packed := sh.Do(0, "imgprep pack").Warns("fetching kubeadm v1.34.99", laterPatchDoubt)
			if packed.Took > 20*time.Second {
				t.Errorf("it took %s", packed.Took)
			}

			if doubts := lockOf(sh, "bundle.tar").Doubts; len(doubts) != 1 {
				t.Errorf("got the doubts %+v", doubts)
			}
		})
	}
}
