package e2e_test

import (
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/ref"
)

func TestLockHoldsAMovedTag(t *testing.T) {
	sh, registry := world(t, small)
	lab.Write(t, sh.Path("imgprep.yaml"), "k8s: v1.34.3\nruntime: containerd@1.6.20\n")
	sh.Do(1, "imgprep lock --check").Refuses("there is no imgprep.lock")
	sh.Do(0, "imgprep lock && cp imgprep.lock first.lock && imgprep lock --check && imgprep pack -o before.tar")
	sh.Do(0, "imgprep lock && cmp imgprep.lock first.lock && tar -xOf before.tar imgprep.lock | cmp - first.lock")

	moved := registry.Put(etcd, lab.Synthetic(t, 1000)(ref.Split(etcd)))
	sh.Do(1, "imgprep lock --check").Refuses("1 tag moved").Says(moved)
	sh.Do(0, "imgprep lock --check --offline")
	sh.Do(0, "imgprep pack -o after.tar --cache-dir fresh && cmp before.tar after.tar")
	sh.Do(0, "imgprep lock --keep && cmp imgprep.lock first.lock")
	sh.Do(0, "imgprep pack --arch amd64,arm64 -o wider.tar; imgprep diff before.tar wider.tar").Says("~ arch").Omits("~ " + etcd)

	sh.Do(0, "imgprep lock").Says("~ "+etcd, moved)
	sh.Do(0, "imgprep diff before.tar imgprep.lock").Says("~ "+etcd, moved)
}

func TestStaleLock(t *testing.T) {
	sh, registry := world(t, small)
	registry.Put("ghcr.io/flannel-io/flannel:v1", lab.Synthetic(t, small)(ref.Split("x/flannel:v1")))
	lab.Write(t, sh.Path("site/imgprep.yaml"), "k8s: v1.34.3\nimages-from: more.txt\n")
	lab.Write(t, sh.Path("site/more.txt"), pause+"\n")
	sh.Do(0, "imgprep lock --project site/imgprep.yaml && cd site && echo ghcr.io/flannel-io/flannel:v1 >>more.txt")
	sh.Do(1, "cd site && imgprep lock --check --offline").Refuses("+ ghcr.io/flannel-io/flannel:v1")
	sh.Do(1, "cd site && imgprep pack").Refuses("no longer matches")

	// The lock alone is a whole request.
	sh.Do(0, "cd site && imgprep lock && cp imgprep.lock ..")
	sh.Do(0, "imgprep pack && imgprep inspect").Warns("the request is from imgprep.lock").Says("flannel:v1")
	sh.Do(0, "echo '<<<<<<< HEAD' >>imgprep.lock")
	sh.Do(2, "imgprep pack").Refuses("imgprep.lock:")
	sh.Do(0, "imgprep lock --k8s v1.34.3")
}

func TestWarmPackMakesNoRequest(t *testing.T) {
	sh, registry := world(t, small)
	var requests atomic.Int64
	sh.Mirror(registry.Behind(t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		requests.Add(1)
		next.ServeHTTP(w, req)
	}))
	sh.Do(2, "imgprep pack --k8s v1.34.3 --offline").Refuses("--offline")
	sh.Do(0, "imgprep lock --k8s v1.34.3 && imgprep pack -o cold.tar")
	cold := requests.Load()
	sh.Do(0, "imgprep pack -o warm.tar && rm imgprep.lock && imgprep pack --k8s v1.34.3 --offline -o offline.tar && cmp cold.tar warm.tar && cmp cold.tar offline.tar")
	if cold == 0 || requests.Load() != cold {
		t.Errorf("%d requests cold, and %d more warm", cold, requests.Load()-cold)
	}
}

func TestCacheHealsItselfAndIsShared(t *testing.T) {
	sh, _ := packed(t, small)
	sh.Do(0, `for blob in $IMGPREP_CACHE_DIR/v1/blobs/*; do
		case $blob in *[0-5]) truncate -s 100 $blob ;; *[6-9]) printf X | dd of=$blob bs=1 seek=50 conv=notrunc status=none ;; esac
	done`)
	sh.Do(0, "imgprep pack --k8s v1.34.3 -o healed.tar && cmp bundle.tar healed.tar")
	sh.Do(0, "imgprep cache prune --older-than 1d").Says("removed 0 blobs")
	sh.Do(0, "imgprep cache prune && imgprep cache").Says("holds 0 blobs")
	sh.Do(0, `seq 3 | xargs -P3 -IN imgprep pack --k8s v1.34.3 -o N.tar
		for n in 1 2 3; do cmp bundle.tar $n.tar; done`)
}
