package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

func TestPackLoadCheck(t *testing.T) {
	sh, _ := packed(t, small)
	sandboxes := map[string]string{lab.Containerd1: "pause:3.6", lab.Containerd2: "pause:3.10.2"}
	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary})
		sh.Do(1, "imgprep check --k8s v1.34.3").Says(apiServer+" is missing", sandboxes[binary]+" is missing").Omits("pause:3.9", "assumed")
		sh.Do(0, "imgprep load").Says("ready")
		sh.Do(0, "imgprep check --k8s v1.34.3")
		sh.Do(0, "imgprep check --bundle bundle.tar")
		for _, img := range lockOf(sh, "bundle.tar").Images {
			if got := c.Status(img.Name).GetId(); got != img.Platforms[0].Config.String() {
				t.Errorf("CRI has %s as %q", img.Name, got)
			}
		}
	})
}

func TestPeersReadTheBundleWithUpstreamsDigests(t *testing.T) {
	sh, registry := world(t, small)
	sh.Do(0, "imgprep pack --k8s v1.34.3 -o one.tar; imgprep pack --k8s v1.34.3 --arch arm64,amd64 -o two.tar")
	upstream := func(name, arch string) string {
		return sh.Do(0, "crane digest --platform linux/%s %s", arch, registry.Name(name)).Line()
	}
	for _, img := range lockOf(sh, "two.tar").Images {
		if want := sh.Do(0, "crane digest %s", registry.Name(img.Name)).Line(); img.Digest.String() != want {
			t.Errorf("%s is locked at %s, and upstream has %s", img.Name, img.Digest, want)
		}
	}
	t.Run("skopeo", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(0, "skopeo-1.22 inspect --raw oci-archive:one.tar:%s | sha256sum", etcd).Says(upstream(etcd, "amd64")[7:])
		sh.Do(0, "skopeo-1.22 --insecure-policy copy --override-arch arm64 oci-archive:two.tar:%s dir:arm && sha256sum arm/manifest.json", etcd).Says(upstream(etcd, "arm64")[7:])
		// Debian's skopeo finds no Docker manifest by name in an OCI layout, so it reads the other form.
		sh.Do(0, "skopeo copy docker-archive:two.tar:%s dir:amd && ls amd", etcd).Says(imageOf(sh, "two.tar", etcd).Platforms[0].Config.Hex)
	})
	t.Run("crane", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(0, "mkdir layout && tar -C layout -xf one.tar && cd layout && sha256sum --quiet -c SHA256SUMS")
		sh.Do(0, "crane push --index layout %s/copy:all && crane validate --remote %[1]s/copy:all", registry.Host)
		sh.Do(0, "crane manifest %s/copy:all", registry.Host).Says(upstream(etcd, "amd64"), upstream(apiServer, "amd64"))
	})
	eachContainerd(t, func(t *testing.T, binary string) {
		for _, bundle := range []string{"one.tar", "two.tar"} {
			sh := sh.In(t)
			c := start(sh, lab.ContainerdOptions{Binary: binary})
			sh.Do(0, "ctr images import --snapshotter %s %s", c.Snapshotter, bundle)
			sh.Do(0, "ctr content ls -q").Says(upstream(etcd, "amd64"))
			c.Await(t, func() bool { return sh.Run("imgprep", "check", "--bundle", bundle).Code == 0 })
		}
	})
}

func TestBarePackTakesTheKubeadmOnPath(t *testing.T) {
	sh, _ := world(t, small)
	sh.Do(2, "imgprep pack").Refuses("--k8s")
	sh.Set("PATH", lab.Kubeadm(t, "1.34.3")+":"+sh.Get("PATH"))
	sh.Do(0, "imgprep pack -o bundle.tar").Warns("the kubeadm on PATH, v1.34.3").Says("for Kubernetes v1.34.3")
}

func TestProgressBarsOnlyOnATerminal(t *testing.T) {
	sh, registry := world(t, small)
	sh.Mirror(registry.Behind(t, slow(200_000)))
	sh.Do(0, "TERM=xterm script -qec 'stty cols 120 rows 40; imgprep pack --k8s v1.34.3' /dev/null").Says("\x1b[", "KiB / ", "wrote bundle.tar")
	sh.Do(0, "imgprep cache prune; imgprep pack --k8s v1.34.3").Omits("\x1b[")
}

func TestFailedPackLeavesTheEarlierBundle(t *testing.T) {
	sh, registry := packed(t, small)
	disk := lab.SmallDisk(t, "2m")
	sh.Do(0, "cp bundle.tar %s && cp bundle.tar copy", disk)
	for command, says := range map[string]string{
		"--k8s 1.x": "is not a version",
		"--k8s v1.34.3 --mirror registry.k8s.io=" + lab.FreeAddress(t):        "cannot reach",
		"--k8s v1.34.3 --image quay.io/a/absent:1 --image quay.io/a/gone:1":   "quay.io/a/absent:1, quay.io/a/gone:1: " + registry.Host + " answered 404",
		"--k8s v1.34.3 --arch ppc64le":                                        "not linux/ppc64le",
		"--k8s v1.34.3 --arch amd64,arm64":                                    "no space left",
		fmt.Sprintf("--k8s v1.34.3 --cache-dir %s", lab.SmallDisk(t, "500k")): "no space left",
	} {
		target := disk
		if strings.Contains(command, "cache-dir") {
			target = "."
		}
		sh.Do(2, "imgprep pack -o %s/bundle.tar %s", target, command).Refuses(says)
		sh.Do(0, `cmp copy %s/bundle.tar; test -z "$(find %[1]s -name '*.tmp-*')"`, target)
	}
}

func TestDeadSockets(t *testing.T) {
	sh, _ := packed(t, small)
	sh.Do(2, "imgprep load --socket absent.sock").Refuses("no socket at absent.sock")
	sh.Do(2, "imgprep check --k8s v1.34.3 --socket bundle.tar").Refuses("is not a socket")
	eachContainerd(t, func(t *testing.T, binary string) {
		sh := sh.In(t)
		c := start(sh, lab.ContainerdOptions{Binary: binary})
		sh.Do(2, "chmod 755 . && cp %s . && setpriv --reuid 65534 --regid 65534 --clear-groups ./imgprep load", imgprep).Refuses("permission denied", "as root")
		c.Kill()
		sh.Do(2, "imgprep load").Refuses("the daemon is stopped")
		start(sh, lab.ContainerdOptions{Binary: binary, NoCRI: true})
		sh.Do(2, "imgprep load").Refuses("does not serve CRI", "disabled_plugins")
	})
}
