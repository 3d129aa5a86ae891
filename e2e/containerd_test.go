package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
)

// requireSound fails if a name that CRI knows is not the lock's image, or if any image lacks content.
func requireSound(sh *lab.Shell, c *lab.Containerd, l *lock.Lock) {
	sh.T.Helper()

	for _, img := range l.Images {
		if got := c.Status(img.Name); got != nil && got.GetId() != imageID(img) {
			sh.T.Fatalf("%s points at %s", img.Name, got.GetId())
		}
	}

	requireCompleteImages(sh, c)

	// The garbage collector may remove a blob between the listing and the hashing.
	sh.Do(0, `cd %s/io.containerd.content.v1.content
		ls blobs/sha256 | sed 's|.*|&  blobs/sha256/&|' | sha256sum --quiet --ignore-missing -c`, c.Root)
}

// requireCompleteImages requires every name to have all its blobs, and to be unpacked.
func requireCompleteImages(sh *lab.Shell, c *lab.Containerd) {
	sh.T.Helper()

	// CRI adds names of its own in the background, so the second listing may be the longer.
	names := strings.Fields(sh.Do(0, "ctr images ls -q").Out)
	checked := sh.Do(0, "ctr images check --snapshotter %s", c.Snapshotter)
	for _, name := range names {
		checked.Says("\n" + name + " ")
	}

	// The columns are REF, TYPE, DIGEST, STATUS, SIZE and UNPACKED.
	_, rows, _ := strings.Cut(checked.Out, "\n")
	for row := range strings.Lines(rows) {
		columns := strings.Fields(row)
		if columns[3] != "complete" || columns[len(columns)-1] != "true" {
			sh.T.Fatalf("an image is incomplete, or not unpacked: %s", row)
		}
	}
}

// awaitImport waits for CRI to see what `ctr images import` stored, which unlike imgprep it does not do itself.
func awaitImport(sh *lab.Shell, c *lab.Containerd, bundle string) {
	sh.T.Helper()
	c.Await(sh.T, func() bool { return sh.Run("imgprep", "check", "--bundle", bundle).Code == 0 })
}

// collectGarbage runs containerd's garbage collector, which removing a lease with --sync does.
func collectGarbage(sh *lab.Shell) {
	sh.T.Helper()
	sh.Do(0, "ctr leases create --id gc && ctr leases rm --sync gc")
}

// pullAll pulls a bundle's images through CRI, and lets containerd discard what it is set to.
func pullAll(sh *lab.Shell, c *lab.Containerd, registry *lab.Registry, bundle string) {
	sh.T.Helper()

	for _, host := range []string{"registry.k8s.io", "k8s.gcr.io"} {
		c.Hosts(host, fmt.Sprintf("[host.%q]", registry.URL))
	}
	c.Hosts("quay.io", fmt.Sprintf("[host.%q]\noverride_path = true", registry.URL+"/v2/quay.io"))

	for _, img := range lockOf(sh, bundle).Images {
		lab.Check(sh.T, c.Pull(img.Name, nil))
	}
	collectGarbage(sh)
}

func TestPackLoadCheck(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)
	defaultSandbox := map[string]string{
		lab.Containerd1:  "pause:3.6",
		lab.Containerd17: "pause:3.8",
		lab.Containerd2:  "pause:3.10.2",
	}

	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary})
		sh.Do(1, "imgprep check --k8s v1.34.3").
			Says(apiServer+" is missing", defaultSandbox[binary]+" is missing").
			Omits("pause:3.9", "assumed")

		sh.Do(0, "imgprep load").Says("ready")

		sh.Do(0, "imgprep check --k8s v1.34.3")
		sh.Do(0, "imgprep check --bundle bundle.tar")
		for _, img := range lockOf(sh, "bundle.tar").Images {
			if got := c.Status(img.Name).GetId(); got != imageID(img) {
				t.Errorf("CRI has %s as %q", img.Name, got)
			}
		}
	})
}

func TestSandboxImageOfTheNode(t *testing.T) {
	t.Parallel()

	const sandbox = "example.com/pause:9"
	sh, _ := packed(t, small)

	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary, Sandbox: sandbox})
		sh.Do(1, "imgprep load").Refuses(sandbox+" is missing", "--alias-sandbox").Says("not ready:")
		sh.Do(1, "imgprep check --bundle bundle.tar").Says("error[wrong-sandbox]").Omits("image-missing")

		sh.Do(0, "imgprep load --alias-sandbox").Says("an alias of " + pause)
		if got := c.Status(sandbox).GetId(); got == "" || got != c.Status(pause).GetId() {
			t.Errorf("the alias is %q", got)
		}

		// Once it is there, the alias needs no flag, and is kept.
		sh.Do(0, "imgprep check --bundle bundle.tar")
		sh.Do(0, "imgprep load")
		sh.Do(0, "imgprep prune").Says("nothing to prune")
	})
}

func TestPins(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)

	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary})

		// containerd 1 honours pins only in its later releases.
		warned := strings.Contains(sh.Do(0, "imgprep load").Err, "does not honour pins")
		pinned := c.Status(etcd).GetPinned()
		if pinned == warned || binary != lab.Containerd1 && !pinned {
			t.Errorf("pinned: %t, warned: %t", pinned, warned)
		}

		// A required image gets the label, and a cover image does not.
		sh.Do(0, "ctr images ls name==%s", etcd).Says("io.cri-containerd.pinned=pinned")
		sh.Do(0, "ctr images ls name==registry.k8s.io/pause:3.9").Says("pause:3.9").Omits("=pinned")
	})
}

func TestLoadRestoresPins(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)
	c := start(sh, lab.ContainerdOptions{Binary: lab.Containerd2})
	sh.Do(0, "imgprep load")
	sh.Do(0, "imgprep check --strict --bundle bundle.tar")

	sh.Do(0, "ctr images ls -q | xargs -I{} ctr images label {} io.cri-containerd.pinned=")
	c.Restart()
	sh.Do(1, "imgprep check --strict --bundle bundle.tar").Says("warning[unpinned]")

	sh.Do(0, "imgprep load").Says("updated")
	sh.Do(0, "imgprep check --strict --bundle bundle.tar")
}

func TestDigestNames(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)
	img := imageOf(sh, "bundle.tar", etcd)

	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary})
		sh.Do(0, "imgprep load")

		for _, digest := range []v1.Hash{img.Digest, img.Platforms[0].Manifest} {
			if c.Status("registry.k8s.io/etcd@"+digest.String()) == nil {
				t.Errorf("CRI does not know %s", digest)
			}
		}

		// A Node reports five names of an image, digests first. This one is also k8s.gcr.io/pause:3.6.
		twin := c.Status("registry.k8s.io/pause:3.6")
		if len(twin.GetRepoTags()) != 2 || len(twin.GetRepoDigests()) > 3 {
			t.Errorf("a Node would not report both tags of %v", twin)
		}
	})
}

func TestDigestNamedAddOn(t *testing.T) {
	t.Parallel()

	const agent = "quay.io/a/agent:1"

	sh, registry := world(t, small)
	name := agent + "@" + registry.Put(agent, lab.Index(t, noiseImage(t, "amd64", "agent")))
	c := start(sh, lab.ContainerdOptions{Binary: lab.Containerd2})

	sh.Do(0, "imgprep pack --k8s v1.34.3 --image %s", name)
	sh.Do(0, "imgprep load")

	sh.Do(0, "imgprep check --strict --bundle bundle.tar")
	if c.Status(name) == nil {
		t.Errorf("CRI does not know %s", name)
	}
}

func TestUnpacksForCRIsSnapshotter(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)

	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary, Snapshotter: "native"})

		// Images in another namespace do not count, and the load must not depend on them.
		sh.Do(0, "ctr -n default images import --snapshotter native bundle.tar")
		sh.Do(1, "imgprep check --bundle bundle.tar").Says(etcd + " is missing")
		sh.Do(0, "imgprep load")
		sh.Do(0, "ctr -n default images ls -q | xargs ctr -n default images rm --sync")

		requireSound(sh, c, lockOf(sh, "bundle.tar"))
	})
}

func TestDiscardedLayers(t *testing.T) {
	t.Parallel()

	const oldProxy = "registry.k8s.io/kube-proxy:v1.34.2"

	sh, registry := packed(t, small)
	registry.Fill("v1.34.2", lab.Synthetic(t, small))
	sh.Do(0, "imgprep pack --k8s v1.34.2 -o old.tar")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --since old.tar -o delta.tar")

	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary, Discard: true})

		pullAll(sh, c, registry, "old.tar")
		sh.Do(0, "ctr content ls -q").Omits(digestOf(t, lab.BaseLayer(t, "amd64")).Hex)

		sh.Do(0, "imgprep check --bundle old.tar")
		sh.Do(0, "imgprep load old.tar && imgprep load delta.tar")
		sh.Do(0, "imgprep check --bundle bundle.tar")

		// What was pulled is not imgprep's to remove.
		sh.Do(0, "imgprep prune").Says("unpinned  " + oldProxy).Omits("removed   " + oldProxy)
	})
}

func TestDeltaOnADiscardedLayer(t *testing.T) {
	t.Parallel()

	const older, newer = "quay.io/a/app:1", "quay.io/a/app:2"

	sh, registry := world(t, small)
	moved := lab.Noise(t, "moved", 1000)
	registry.Put(older, lab.Image(t, "amd64", v1.Config{}, lab.Noise(t, "old parent", 1000), moved))
	registry.Put(newer, lab.Image(t, "amd64", v1.Config{}, lab.Noise(t, "new parent", 1000), moved))
	sh.Do(0, "imgprep pack --k8s v1.34.3 --image %s -o old.tar", older)
	sh.Do(0, "imgprep pack --k8s v1.34.3 --image %s --since old.tar -o delta.tar", newer)

	anyContainerd(t, lab.Containerd17, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary, Discard: true})
		pullAll(sh, c, registry, "old.tar")

		sh.Do(1, "imgprep load delta.tar").Refuses(digestOf(t, moved).String(), "it builds on")
		sh.Do(0, "imgprep load old.tar")
		collectGarbage(sh)

		sh.Do(0, "imgprep load delta.tar").Says("ready")
	})
}

func TestRuntimeClassWithItsOwnSnapshotter(t *testing.T) {
	t.Parallel()

	const class = `[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.%s]
		runtime_type = "io.containerd.runc.v2"
		snapshotter = %q
		`
	sh, registry := packed(t, small)

	for _, binary := range []string{lab.Containerd17, lab.Containerd2} { // In 1.6 a class has no snapshotter.
		t.Run(binary, func(t *testing.T) {
			sh := sh.In(t)
			classes := fmt.Sprintf(class, "runc", "") + fmt.Sprintf(class, "kata", "native")
			c := start(sh, lab.ContainerdOptions{Binary: binary, Discard: true, Extra: classes})
			pullAll(sh, c, registry, "bundle.tar")

			sh.Do(0, "imgprep check --bundle bundle.tar").Says("not proved", "kata", "discard_unpacked_layers is on")
			if tryMount(sh, "native", etcd, "true") == nil {
				t.Fatal("the class could start a container after all")
			}

			// The setting alone brings no layer back.
			sh.Do(0, "sed -i 's/layers = true/layers = false/' %s", c.ConfigFile())
			c.Restart()
			sh.Do(0, "imgprep check --bundle bundle.tar").Says("not proved", "cannot unpack").Omits("is on")

			// As the default class, it keeps every pod from starting.
			sh.Do(0, `sed -i '/cri".containerd]/a default_runtime_name = "kata"' %s`, c.ConfigFile())
			c.Restart()
			sh.Do(1, "imgprep check --bundle bundle.tar").Says(etcd+" has lost its layers", "kata")

			sh.Do(0, "imgprep load")
			sh.Do(0, "imgprep check --strict --bundle bundle.tar")
			if err := tryMount(sh, "native", etcd, "true"); err != nil {
				t.Errorf("the class cannot start a container: %v", err)
			}
		})
	}
}

func TestImageStoredUnderAnotherForm(t *testing.T) {
	t.Parallel()

	const busybox = "docker.io/library/busybox:1.37"

	sh, registry := world(t, small)
	digest := registry.Put(busybox, noiseImage(t, "amd64", "busybox"))
	sh.Do(0, "imgprep pack --k8s v1.34.3 --image %s", busybox)

	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary})
		sh.Do(0, "imgprep load")

		for _, form := range []string{"busybox:1.37", busybox + "@" + digest} {
			id := c.Status(busybox).GetId()
			sh.Do(0, "ctr images rm %s && ctr images tag %s %s", busybox, id, form)
			c.Await(t, func() bool {
				listed := slices.Concat(c.Status(id).GetRepoTags(), c.Status(id).GetRepoDigests())
				return c.Status(busybox) == nil && slices.Contains(listed, ref.Full(form))
			})

			sh.Do(1, "imgprep check --bundle bundle.tar").Says("error[other-name]", busybox)
			sh.Do(0, "imgprep load && imgprep check --bundle bundle.tar")
			sh.Do(0, "ctr images rm %s", form)
		}

		// A short name that sorts first hides the image from CRI's own second lookup.
		sh.Do(0, "ctr images tag %s etcd:1", etcd)
		c.Await(t, func() bool { return len(c.Status(etcd).GetRepoTags()) == 2 })
		repair := fmt.Sprintf("images tag %s docker.io/library/etcd:1", c.Status(etcd).GetId())
		sh.Do(1, "imgprep check --bundle bundle.tar").Says(repair)
		sh.Do(0, "ctr %s && imgprep check --bundle bundle.tar", repair)
	})
}

func TestUnpinnedImagesOnAFullDisk(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)

	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		disk := lab.SmallDisk(t, "100m")
		c := start(sh, lab.ContainerdOptions{Binary: binary, Root: disk})
		sh.Do(0, "imgprep load")

		sh.Do(0, "head -c 85M /dev/zero >%s/filler", disk)
		if c.Status(etcd).GetPinned() {
			sh.Do(0, "imgprep load && imgprep check --bundle bundle.tar").Omits("image-gc")

			sh.Do(0, "ctr images ls -q | xargs -I{} ctr images label {} io.cri-containerd.pinned=")
			c.Restart()
		} else {
			sh.Do(1, "imgprep load").Refuses("the kubelet will delete images")
		}
		sh.Do(1, "imgprep check --bundle bundle.tar").Says("error[image-gc]", "the limit is 85%")

		sh.Do(0, "rm %s/filler", disk)
		sh.Do(0, "imgprep check --bundle bundle.tar").Omits("image-gc")
	})
}

func TestImageThatLostItsContent(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)
	c := start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
	sh.Do(0, "ctr images import --no-unpack bundle.tar")
	awaitImport(sh, c, "bundle.tar")

	etcdLayer := digestOf(t, lab.Noise(t, "etcd-3.6.5-0-amd64", small))
	sh.Do(0, "ctr content rm %s", etcdLayer)
	sh.Do(1, "imgprep check --bundle bundle.tar").Says(etcd + " has lost its layers")

	sh.Do(0, "imgprep load")
	sh.Do(0, "imgprep check --bundle bundle.tar")
}

func TestFullDisk(t *testing.T) {
	t.Parallel()

	sh, registry := packed(t, 1<<20)

	// This layer is tiny until it is unpacked, so no estimate sees it coming.
	sh.Do(0, "head -c 40M /dev/zero >zeros && tar -czf zeros.tgz zeros")
	zeros, err := tarball.LayerFromFile(sh.Path("zeros.tgz"))
	lab.Check(t, err)
	registry.Put("quay.io/a/zeros:1", lab.Image(t, "amd64", v1.Config{}, zeros))
	sh.Do(0, "imgprep pack --k8s v1.34.3 --image quay.io/a/zeros:1 -o zeros.tar")

	anyContainerd(t, lab.Containerd17, func(t *testing.T, binary string) {
		sh := sh.In(t)
		disk := lab.SmallDisk(t, "30m")
		c := start(sh, lab.ContainerdOptions{Binary: binary, Root: disk, Snapshotter: "native"})

		// The disk is too full from the start.
		sh.Do(0, "head -c 25M /dev/zero >%s/filler", disk)
		sh.Do(2, "imgprep load").Refuses("free, and the images need")
		sh.Do(0, "rm %s/filler", disk)
		sh.Do(0, "imgprep load")

		// It fills up during the load, which harms nothing.
		sh.Do(2, "imgprep load zeros.tar").Refuses("no space left")
		requireSound(sh, c, lockOf(sh, "zeros.tar"))
		sh.Do(0, "imgprep check --bundle bundle.tar")

		sh.Do(0, "mount -o remount,size=100m %s", disk)
		sh.Do(0, "imgprep load zeros.tar")
	})
}

func TestLoadsAtOnce(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, 2<<20)

	anyContainerd(t, lab.Containerd2, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary})

		sh.Do(0, `imgprep load & from_file=$!
			imgprep load - <bundle.tar & from_stdin=$!
			cat bundle.tar | imgprep load -
			wait $from_file
			wait $from_stdin`)

		sh.Do(0, "imgprep check --bundle bundle.tar")
		requireSound(sh, c, lockOf(sh, "bundle.tar"))
		if leases := sh.Do(0, "ctr leases ls -q").Line(); leases != "" {
			t.Errorf("leases are left: %s", leases)
		}
	})
}

func TestPipeNeedsNoTemporaryFile(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})

	sh.Do(0, "cat bundle.tar | (ulimit -f 0; imgprep load -)")
	sh.Do(0, "imgprep check --bundle bundle.tar")
}

func TestCtrListings(t *testing.T) {
	t.Parallel()

	sh, _ := packed(t, small)
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
	sh.Do(0, "imgprep load")

	for _, listing := range []string{"ctr images ls", "ctr images ls -q"} {
		sh.Do(0, "%s | imgprep check --bundle bundle.tar --strict --from -", listing)
		sh.Do(1, "%s | grep -v etcd | imgprep check --bundle bundle.tar --from -", listing).Says(etcd + " is missing")
	}
}
