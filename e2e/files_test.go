package e2e_test

import (
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// programsWorld has the programs of two releases for two architectures. The kubelet has several parts in the cache.
func programsWorld(t *testing.T) (*lab.Shell, *lab.Registry, *lab.Downloads) {
	sh, registry := world(t, small)
	downloads := lab.StartDownloads(t)
	sh.Set("IMGPREP_KUBEADM_URL", downloads.URL)

	for _, version := range []string{oldRelease, newRelease} {
		for _, arch := range []string{"amd64", "arm64"} {
			for program, repeats := range map[string]int{"kubeadm": 1, "kubectl": 1, "kubelet": 300_000} {
				downloads.Publish(version, arch, program, strings.Repeat(program+" "+version+" "+arch, repeats))
			}
		}
	}
	return sh, registry, downloads
}

func TestCarriedFiles(t *testing.T) {
	t.Parallel()

	sh, _ := world(t, small)
	sh.Do(0, `
		mkdir -p site/größe && echo a >"site/größe/数据 %s.yaml" && : >site/empty
		printf '#!/bin/sh' >site/run && chmod 4750 site/run && head -c 300000 /dev/urandom >site/package.deb
		ssh-keygen -q -t ed25519 -N '' -f key && ssh-keygen -q -t ed25519 -N '' -f other
		printf 'k8s: v1.34.3\nfile: [site]\n' >imgprep.yaml
		imgprep lock && imgprep pack --sign key`, strings.Repeat("n", 200))

	t.Run("tar, ctr and skopeo read the bundle", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(0, "mkdir x && cd x && tar -xf ../bundle.tar && sha256sum --quiet -c SHA256SUMS")
		sh.Do(0, "diff -r x/files/site site")
		sh.Do(0, "stat -c %%a x/files/site/run").Says("700").Omits("4700")

		start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
		sh.Do(0, "ctr images import --no-unpack bundle.tar && ctr images ls -q").Says(etcd)
		sh.Do(0, "skopeo inspect docker-archive:bundle.tar:%s", etcd)
		sh.Do(0, "%s inspect oci-archive:bundle.tar:%s", lab.Tool(t, "skopeo-1.22"), etcd)
		sh.Do(0, "gzip <bundle.tar | imgprep load --key key.pub -")
	})

	t.Run("a file, a pipe and parts give the same", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(0, "imgprep pack --sign key -o - | cmp - bundle.tar")
		sh.Do(0, "imgprep pack --sign key -o p.tar --split 100KB && cat p.tar.* | cmp - bundle.tar")

		for i, source := range []string{"", "p.tar", "- < <(zstd <bundle.tar)"} {
			sh.Do(0, "imgprep extract --key key.pub -o out%d %s", i, source).Says("wrote 4 files")
			sh.Do(0, "diff -r out%d/site site", i)
		}
		sh.Do(1, "imgprep extract --key other.pub -o refused").Refuses("not in other.pub")
		sh.Do(0, "test ! -e refused")
	})

	t.Run("what must not be carried", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(2, "cp key copy && imgprep pack --file copy --sign - -o no.tar <key").Refuses("private key")
		sh.Do(0, "imgprep pack --file other -o warned.tar").Warns("may contain credentials", "other")
		sh.Do(2, "imgprep pack --file p.tar.002 --split 100KB -o p.tar").Refuses("would be among the files")
		sh.Do(2, "imgprep pack -o site/no.tar").Refuses("would be among the files")
		sh.Do(2, "mkdir two && touch two/a two/A && imgprep pack --file two -o no.tar").Refuses("case-insensitive")
		sh.Do(2, "mkdir pipe && mkfifo pipe/p && imgprep pack --file pipe -o no.tar").Refuses("a pipe")
	})

	t.Run("a changed file", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(0, "imgprep lock --check && echo new >site/empty")
		sh.Do(1, "imgprep lock --check --offline").Refuses("files/site/empty")
		sh.Do(1, "imgprep pack -o no.tar").Refuses("files/site/empty")
		sh.Do(1, "imgprep pack --k8s v1.34.3 --file site -o no.tar").Refuses("files/site/empty")
		sh.Do(0, "imgprep pack --role worker -o worker.tar").Warns("files/site/empty has changed")

		sh.Do(0, "imgprep lock --keep").Says("files/site/empty")
		sh.Do(0, "imgprep pack --since bundle.tar -o delta.tar && imgprep verify delta.tar").Says("and 1 file,")
		sh.Do(0, "imgprep diff bundle.tar delta.tar || true").Says("~ files/site/empty")
		sh.Do(0, "imgprep inspect delta.tar | grep package.deb").Says("in the base")
		sh.Do(0, "imgprep inspect delta.tar -o cyclonedx").Says(`"files/site/run"`, "imgprep:in-base", `"tools"`)

		sh.Do(1, "imgprep extract delta.tar -o out0").Refuses("out0/site/empty", "--force")
		sh.Do(0, "imgprep extract delta.tar -o out0 --force && diff -r out0/site site")
		sh.Do(1, "imgprep extract delta.tar -o fresh").Refuses("is a delta", "site/package.deb")
	})
}

func TestWhatWasPrivateStaysSo(t *testing.T) {
	t.Parallel()

	sh, _ := world(t, small)
	wantModes := func(command, files, want string) {
		t.Helper()
		sh.Do(0, "umask 022 && %s", command)
		if got := sh.Do(0, "stat -c %%a %s | xargs", files).Line(); got != want {
			t.Errorf("after %s, %s have the modes %s, want %s", command, files, got, want)
		}
	}

	const extracted = "out/site/key out/site/open out/site/pki/ca out/site/run"
	sh.Do(0, `umask 022 && mkdir -p site/pki && echo a | tee site/{key,open,run,pki/ca} && chmod +x site/run
		printf 'k8s: v1.34.3\nfile: [site]\n' >imgprep.yaml && imgprep lock`)
	wantModes("imgprep pack && cp bundle.tar open.tar && imgprep extract -o out",
		"bundle.tar "+extracted, "644 644 644 644 755")

	sh.Do(0, "chmod 640 site/key && chmod 700 site/pki site/run && imgprep lock -o - | cmp - imgprep.lock")
	wantModes("imgprep pack", "bundle.tar", "600")
	wantModes("imgprep pack -o - >piped.tar", "piped.tar", "600")
	wantModes("imgprep pack --split 100MB -o p.tar", "p.tar.001", "600")
	wantModes("imgprep pack --since open.tar --binary -o b.delta && imgprep rebuild b.delta --base open.tar -o r.tar",
		"b.delta r.tar", "600 600")

	wantModes("imgprep pack --since open.tar -o d.tar && imgprep extract d.tar -o out", extracted, "600 644 600 700")
	wantModes("rm -r out && imgprep extract -o out", extracted, "600 644 600 700")

	wantModes(`echo '{"auths": {}}' >login && imgprep pack --file login -o login.tar`, "login login.tar", "644 600")
	sh.Do(2, "mkdir -p repo/.git && echo 'url = https://ci:token@example.com/a' >repo/.git/config && "+
		"imgprep pack --file repo -o no.tar").Refuses("contains credentials")
	sh.Do(2, "touch site/.imgprep-%032d && imgprep lock", 0).Refuses("named like a temporary file")
}

func TestCarriedPrograms(t *testing.T) {
	t.Parallel()

	sh, registry, downloads := programsWorld(t)
	other := map[string]string{"amd64": "arm64", "arm64": "amd64"}[runtime.GOARCH]
	lab.Write(t, sh.Path("imgprep.yaml"), "k8s: v1.34.3\narch: [amd64, arm64]\nbinaries: true\n")

	sh.Do(0, "imgprep lock && cat imgprep.lock").Says("bin/arm64/kubelet").Omits("bin/amd64/imgprep")
	sh.Do(0, "imgprep pack").Warns("no imgprep for linux/"+other, "--imgprep-binary")
	sh.Do(0, "imgprep extract -o out && cat out/bin/arm64/kubeadm").Says("kubeadm v1.34.3 arm64")
	sh.Do(0, "out/bin/%s/imgprep version && test ! -e out/bin/%s/imgprep", runtime.GOARCH, other)

	t.Run("a second pack asks for nothing", func(t *testing.T) {
		before := downloads.Requests.Load()
		sh.In(t).Do(0, "imgprep pack -o - | cmp - bundle.tar")
		sh.In(t).Do(0, "tar -xOf bundle.tar imgprep.lock >own.lock")
		sh.In(t).Do(0, "imgprep pack --lock own.lock -o - | cmp - bundle.tar")
		sh.In(t).Do(0, "imgprep lock --offline -o - | cmp - imgprep.lock")
		if more := downloads.Requests.Load() - before; more > 0 {
			t.Errorf("got %d requests", more)
		}
	})

	t.Run("preflight points into the bundle", func(t *testing.T) {
		sh := sh.In(t)
		start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
		sh.Do(1, "imgprep preflight --bundle bundle.tar").Says("install files/bin/" + runtime.GOARCH + "/kubeadm")
	})

	t.Run("an upgrade path, through a mirror", func(t *testing.T) {
		sh := sh.In(t).Set("IMGPREP_KUBEADM_URL", "")
		registry.Fill(oldRelease, lab.Synthetic(t, small))
		mirrors := lab.Mirrors(registry.URL) + ",dl.k8s.io/release=" + downloads.URL

		sh.Do(0, "imgprep pack --k8s v1.34.2,v1.34.3 --mirror %s -o path.tar", mirrors)
		sh.Do(0, "tar -xOf path.tar files/bin/amd64/kubectl files/bin/v1.34.3/amd64/kubectl").
			Says("kubectl v1.34.2 amd64kubectl v1.34.3 amd64")
	})

	t.Run("another build of imgprep", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(0, "imgprep pack --imgprep-binary %s -o named.tar && imgprep inspect named.tar -o json", imgprep).
			Says(`"program": "imgprep"`).Omits(`"packer"`)
		sh.Do(2, "imgprep pack --imgprep-binary %s --arch %s -o no.tar", imgprep, other).Refuses("not built for")

		goTool, err := exec.LookPath("go")
		lab.Check(t, err)
		sh.Do(2, "imgprep pack --imgprep-binary %s -o no.tar", goTool).Refuses("is not imgprep")
	})

	t.Run("a program that is not the published one", func(t *testing.T) {
		sh := sh.In(t)
		path := downloads.Publish(newRelease, "arm64", "kubeadm", "rebuilt")
		sh.Do(1, "imgprep lock --check").Refuses("files/bin/arm64/kubeadm")

		lab.Write(t, path, "altered")
		sh.Do(2, "imgprep lock && imgprep pack -o no.tar").Refuses("does not match")
		sh.Do(2, "imgprep pack --arch s390x -o no.tar").Refuses("for s390x", "404")
		sh.Do(0, "test ! -e no.tar")
	})
}

func TestCarriedInputs(t *testing.T) {
	t.Parallel()

	const pod = "{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{name: a, image: %q}]}}"
	const config = `{apiVersion: kubeadm.k8s.io/v1beta4, kind: InitConfiguration, patches: {directory: /etc/patches}}
---
{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration, kubernetesVersion: v1.34.3}`

	sh, _ := world(t, small)
	sh.Do(0, "mkdir -p patches cni base overlay chart/templates && echo '{}' | tee {cni,patches,chart}/secret.json")
	for name, content := range map[string]string{
		"kubeadm.yaml":               config,
		"patches/etcd.yaml":          "metadata: {labels: {a: b}}",
		"cni/pod.yaml":               fmt.Sprintf(pod, pause),
		"base/pod.yaml":              fmt.Sprintf(pod, etcd),
		"base/kustomization.yaml":    "resources: [pod.yaml]",
		"overlay/kustomization.yaml": "resources: [../base]",
		"chart/Chart.yaml":           "{apiVersion: v2, name: c, version: 1.0.0}",
		"chart/templates/pod.yaml":   fmt.Sprintf(pod, pause),
		"chart/.helmignore":          "secret*",
		"values.yaml":                "a: b",
		"imgprep.yaml":               "config: kubeadm.yaml\nmanifests: [cni, overlay]\n" + chartEntry,
	} {
		lab.Write(t, sh.Path(name), content)
	}

	sh.Do(0, "imgprep pack && tar -tf bundle.tar").Omits("files/")
	sh.Do(0, "echo 'carry-inputs: true' >>imgprep.yaml && imgprep lock && imgprep pack && imgprep extract -o out")

	want := "chart/.helmignore chart/Chart.yaml chart/templates/pod.yaml charts/c-1.0.0-release-values-1.yaml " +
		"cni/pod.yaml kubeadm.yaml overlay/rendered.yaml patches/etcd.yaml values.yaml"
	if got := sh.Do(0, "cd out/inputs && find * -type f | LC_ALL=C sort | xargs").Line(); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	sh.Do(0, "cat out/inputs/overlay/rendered.yaml").Says(etcd)

	// What lies outside the lock's directory keeps its paths below its own.
	sh.Do(0, "mkdir sub && cd sub && imgprep pack --addons-only --manifests ../cni --carry-inputs")
	sh.Do(0, "tar -tf sub/bundle.tar").Says("files/inputs/cni/pod.yaml")
}

const chartEntry = "charts: [{chart: chart, values: [values.yaml, {c: d}]}]\n"
