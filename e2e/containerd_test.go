package e2e_test

import (
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/load"
)

func TestSandboxImageOfTheNode(t *testing.T) {
	sh, _ := packed(t, small)
	const own = "example.com/pause:9"
	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary, Sandbox: own})
		sh.Do(1, "imgprep load").Refuses("starts pods with "+own, "--alias-sandbox").Omits("ready:")
		sh.Do(1, "imgprep check --bundle bundle.tar").Says("error[wrong-sandbox]").Omits("image-missing")
		sh.Do(0, "imgprep load --alias-sandbox").Says("an alias of " + pause)
		if got := c.Status(own).GetId(); got == "" || got != c.Status(pause).GetId() {
			t.Errorf("the alias is %q", got)
		}
		sh.Do(0, "imgprep check --bundle bundle.tar && imgprep load && imgprep prune").Says("nothing to prune")
	})
}

func TestSandboxImageFromAnImportedFile(t *testing.T) {
	sh, _ := packed(t, small)
	c := start(sh, lab.ContainerdOptions{Binary: lab.Containerd2})
	dropIn := lab.Write(t, c.Dir+"/conf.d/pause.toml", "version = 2\n[plugins.'io.containerd.grpc.v1.cri']\nsandbox_image = 'registry.k8s.io/pause:3.9'\n")
	lab.Write(t, c.Dir+"/config.toml", "imports = ['"+dropIn+"']\n"+lab.Read(t, c.Dir+"/config.toml"))
	sh.Do(0, "imgprep load --dry-run").Warns("is assumed")
	c.Restart()
	if got := decode[load.Result](t, sh.Do(0, "imgprep load -o json")).Node; got.Sandbox != "registry.k8s.io/pause:3.9" || got.SandboxAssumed {
		t.Errorf("%+v", got)
	}
}

func TestPinsAndDigestNames(t *testing.T) {
	sh, _ := packed(t, small)
	img := imageOf(sh, "bundle.tar", etcd)
	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary})
		warned := strings.Contains(sh.Do(0, "imgprep load").Err, "does not honour pins")
		if pinned := c.Status(etcd).GetPinned(); pinned == warned || binary == lab.Containerd2 && !pinned {
			t.Errorf("pinned: %t, warned: %t", pinned, warned)
		}
		sh.Do(0, "ctr images ls name==%s", etcd).Says("io.cri-containerd.pinned=pinned")
		sh.Do(0, "ctr images ls name==registry.k8s.io/pause:3.9").Says("pause:3.9").Omits("=pinned")
		if twin := c.Status("registry.k8s.io/pause:3.6"); len(twin.GetRepoTags()) != 2 || len(twin.GetRepoDigests()) > 3 {
			t.Errorf("a Node would not report both tags of %v", twin)
		}
		for _, digest := range []v1.Hash{img.Digest, img.Platforms[0].Manifest} {
			if c.Status("registry.k8s.io/etcd@"+digest.String()) == nil {
				t.Errorf("CRI does not know %s", digest)
			}
		}
		if binary == lab.Containerd2 {
			sh.Do(0, "imgprep check --strict --bundle bundle.tar")
			sh.Do(0, "ctr images ls -q | xargs -I{} ctr images label {} io.cri-containerd.pinned=")
			c.Restart()
			sh.Do(1, "imgprep check --strict --bundle bundle.tar").Says("warning[unpinned]")
			sh.Do(0, "imgprep load && imgprep check --strict --bundle bundle.tar").Says("updated")
		}
	})
}

func TestUnpacksForCRIsSnapshotter(t *testing.T) {
	sh, _ := packed(t, small)
	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary, Snapshotter: "native"})
		sh.Do(0, "ctr -n default images import --snapshotter native bundle.tar")
		sh.Do(1, "imgprep check --bundle bundle.tar").Says(etcd + " is missing")
		sh.Do(0, "imgprep load && ctr -n default images ls -q | xargs ctr -n default images rm --sync")
		requireSound(sh, c, lockOf(sh, "bundle.tar"))
	})
}

func TestDiscardedLayers(t *testing.T) {
	sh, registry := packed(t, small)
	registry.Fill("v1.34.2", lab.Synthetic(t, small))
	sh.Do(0, "imgprep pack --k8s v1.34.2 -o old.tar && imgprep pack --k8s v1.34.3 --since old.tar -o delta.tar")
	base, err := lab.Noise(t, "base-amd64", 50_000).Digest()
	lab.Check(t, err)
	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary, Discard: true})
		for _, host := range []string{"registry.k8s.io", "k8s.gcr.io"} {
			c.Hosts(host, "[host.'"+registry.URL+"']")
		}
		for _, img := range lockOf(sh, "old.tar").Images {
			lab.Check(t, c.Pull(img.Name, nil))
		}
		sh.Do(0, "ctr leases create --id gc && ctr leases rm --sync gc && ctr content ls -q").Omits(base.Hex)
		sh.Do(0, "imgprep check --bundle old.tar && imgprep load old.tar && imgprep load delta.tar && imgprep check --bundle bundle.tar")
		// What was pulled is not imgprep's to remove.
		sh.Do(0, "imgprep prune").Says("unpinned  registry.k8s.io/kube-proxy:v1.34.2").Omits("removed   registry.k8s.io/kube-proxy:v1.34.2")
	})
}

func TestImageThatLostItsContent(t *testing.T) {
	sh, _ := packed(t, small)
	c := start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
	layer, err := lab.Noise(t, "etcd-3.6.5-0-amd64", small).Digest()
	lab.Check(t, err)
	sh.Do(0, "ctr images import --no-unpack bundle.tar")
	c.Await(t, func() bool { return sh.Run("imgprep", "check", "--bundle", "bundle.tar").Code == 0 })
	sh.Do(1, "ctr content rm %s && imgprep check --bundle bundle.tar", layer).Says(etcd + " has lost its layers")
	sh.Do(0, "imgprep load && imgprep check --bundle bundle.tar")
}

func TestFullDisk(t *testing.T) {
	sh, registry := packed(t, 1<<20)
	zeros, err := tarball.LayerFromFile(sh.Do(0, "head -c 40M /dev/zero >zeros && tar -czf zeros.tgz zeros && realpath zeros.tgz").Line())
	lab.Check(t, err)
	registry.Put("quay.io/a/zeros:1", lab.Image(t, "amd64", v1.Config{}, zeros))
	sh.Do(0, "imgprep pack --k8s v1.34.3 --image quay.io/a/zeros:1 -o swells.tar")
	eachContainerd(t, func(t *testing.T, binary string) {
		sh, disk := sh.In(t), lab.SmallDisk(t, "30m")
		c := start(sh, lab.ContainerdOptions{Binary: binary, Root: disk, Snapshotter: "native"})
		sh.Do(2, "head -c 25M /dev/zero >%s/filler && imgprep load", disk).Refuses("free, and the images need")
		sh.Do(0, "rm %s/filler && imgprep load", disk)
		sh.Do(2, "imgprep load swells.tar").Refuses("no space left")
		requireSound(sh, c, lockOf(sh, "swells.tar"))
		sh.Do(0, "imgprep check --bundle bundle.tar")
		sh.Do(0, "mount -o remount,size=100m %s && imgprep load swells.tar", disk)
	})
}

func TestLoadsAtOnce(t *testing.T) {
	sh, _ := packed(t, 2<<20)
	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary})
		sh.Do(0, "imgprep load & a=$!; imgprep load - <bundle.tar & cat bundle.tar | imgprep load -; wait $a; wait $!; imgprep check --bundle bundle.tar")
		requireSound(sh, c, lockOf(sh, "bundle.tar"))
		if leases := sh.Do(0, "ctr leases ls -q").Line(); leases != "" {
			t.Errorf("leases are left: %s", leases)
		}
	})
}

func TestPipeNeedsNoTemporaryFile(t *testing.T) {
	sh, _ := packed(t, small)
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
	sh.Do(0, "cat bundle.tar | (ulimit -f 0; imgprep load -) && imgprep check --bundle bundle.tar")
}

func TestDigestNamedAddOn(t *testing.T) {
	sh, registry := world(t, small)
	name := "quay.io/a/agent:1@" + registry.Put("quay.io/a/agent:1", lab.Index(t, lab.Image(t, "amd64", v1.Config{}, lab.Noise(t, "agent", 10))))
	c := start(sh, lab.ContainerdOptions{Binary: lab.Containerd2})
	sh.Do(0, "imgprep pack --k8s v1.34.3 --image %s && imgprep load && imgprep check --strict --bundle bundle.tar", name)
	if c.Status(name) == nil {
		t.Errorf("CRI does not know %s", name)
	}
}
