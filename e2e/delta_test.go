package e2e_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/imgprep/imgprep/e2e/lab"
)

// programLayer has one file, compressed as upstream's layers are.
func programLayer(t lab.T, path, content string) v1.Layer {
	var layer bytes.Buffer
	z := gzip.NewWriter(&layer)
	w := tar.NewWriter(z)

	lab.Check(t, w.WriteHeader(&tar.Header{Name: path, Mode: 0o755, Size: int64(len(content))}))
	_, err := io.WriteString(w, content)
	lab.Check(t, errors.Join(err, w.Close(), z.Close()))

	opened, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(layer.Bytes())), nil
	})
	lab.Check(t, err)
	return opened
}

// programText is the same for each version, but for one line in a thousand.
func programText(seed uint64, version string) string {
	random := rand.New(rand.NewPCG(seed, 0))

	var text strings.Builder
	for line := range 100_000 {
		fmt.Fprintln(&text, "symbol", random.IntN(1e6))
		if line%1000 == 0 {
			text.WriteString(version)
		}
	}
	return text.String()
}

func TestBinaryDelta(t *testing.T) {
	t.Parallel()

	const request = "--addons-only --k8s %[1]s --arch amd64 --image quay.io/a/app:%[1]s --binaries --file site"

	sh, registry := world(t, small)
	downloads := lab.StartDownloads(t)
	sh.Set("IMGPREP_KUBEADM_URL", downloads.URL)

	for i, version := range []string{oldRelease, newRelease} {
		// The layers change places, so only their files' paths tell which is which.
		layers := []v1.Layer{
			programLayer(t, "bin/first", programText(1, version)),
			programLayer(t, "bin/second", programText(2, version)),
		}
		layers = []v1.Layer{layers[i], layers[1-i], lab.BaseLayer(t, "amd64"), lab.Noise(t, version, 1000)}
		registry.Put("quay.io/a/app:"+version, lab.Image(t, "amd64", v1.Config{}, layers...))

		for _, program := range []string{"kubeadm", "kubelet", "kubectl"} {
			downloads.Publish(version, "amd64", program, programText(3, program+version))
		}
	}

	sh.Do(0, "ssh-keygen -q -t ed25519 -N '' -f key && mkdir site && echo same >site/same && echo old >site/edited")
	sh.Do(0, "imgprep lock -o old.lock "+request, oldRelease)
	sh.Do(0, "imgprep pack -o old.tar "+request, oldRelease)

	sh.Do(0, "echo new >site/edited && touch site/empty")
	pack := "imgprep pack --sign key " + fmt.Sprintf(request, newRelease)
	sh.Do(0, "%s -o new.tar", pack)
	sh.Do(0, "%s --since old.tar -o layers.tar", pack).Says("in place of")
	sh.Do(0, "%s --since old.tar --binary -o binary.tar", pack).Says("in place of")

	if layers, binary := fileSize(t, sh.Path("layers.tar")), fileSize(t, sh.Path("binary.tar")); binary > layers/100 {
		t.Errorf("the binary delta has %d bytes, and the layer delta %d", binary, layers)
	}

	t.Run("each kind gives the signed bundle", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(0, "%s --since old.lock --binary -o from-lock.tar --cache-dir empty", pack)
		sh.Do(0, "%s --since old.tar --binary -o parts.tar --split 8KB", pack)

		for _, delta := range []string{
			"layers.tar", "binary.tar", "from-lock.tar", "parts.tar",
			"- < <(gzip <binary.tar)", "- < <(cat layers.tar)",
		} {
			sh.Do(0, "imgprep rebuild --key key.pub --base old.tar -o rebuilt.tar %s && cmp rebuilt.tar new.tar", delta)
		}

		start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
		sh.Do(0, "imgprep rebuild binary.tar --base old.tar -o - | imgprep load --key key.pub -")
	})

	t.Run("the other commands name rebuild", func(t *testing.T) {
		sh := sh.In(t)
		for _, command := range []string{
			"load", "serve", "prune", "extract -o out", "check --bundle",
			"push --dry-run $F 127.0.0.1:1 #", "list --lock", "rebuild layers.tar -o no.tar --base",
		} {
			sh.Do(2, "F=binary.tar; imgprep %s $F", command).Refuses("binary delta", "imgprep rebuild")
		}
	})

	t.Run("nothing is written from a wrong base or a damaged delta", func(t *testing.T) {
		sh := sh.In(t)
		const rebuild = "imgprep rebuild %s --base %s -o %s"

		sh.Do(1, rebuild, "binary.tar", "new.tar", "-").Refuses("new.tar is not the base").Omits("imgprep.lock")
		sh.Do(2, rebuild, "new.tar", "old.tar", "no.tar").Refuses("not a delta")
		sh.Do(2, "imgprep rebuild binary.tar -o no.tar").Refuses("needs its base", "--base")
		sh.Do(2, rebuild, "binary.tar", "old.tar", "old.tar").Refuses("old.tar")

		// This is in imgprep's own program, which the delta leaves to the base.
		sh.Do(0, "cp old.tar damaged.tar && echo damage | dd of=damaged.tar bs=1M seek=16 conv=notrunc")
		sh.Do(1, rebuild, "binary.tar", "damaged.tar", "-").Refuses("damaged.tar is damaged").Omits("imgprep.lock")

		sh.Do(0, "head -c -3000 binary.tar >cut.tar")
		sh.Do(1, rebuild, "cut.tar", "old.tar", "no.tar").Refuses("cut.tar is")
		sh.Do(0, "test ! -e no.tar")
	})

	t.Run("parts are known without their list", func(t *testing.T) {
		sh := sh.In(t)
		sh.Do(0, "%s --since old.tar --binary -o p.tar --split 4KB && rm p-parts.sha256", pack)

		sh.Do(2, "imgprep rebuild p.tar --base old.tar -o p.tar").Refuses("p.tar.001")
		sh.Do(2, "cp layers.tar p.tar && imgprep rebuild p.tar --base old.tar -o no.tar").Refuses("different bundles")
		sh.Do(1, "rm p.tar p.tar.003 && imgprep rebuild p.tar --base old.tar -o no.tar").Refuses("p.tar.003 is missing")
	})
}

// The same content is in the base and, under another path, in the delta.
func TestBinaryDeltaWithACopyOfAnOldFile(t *testing.T) {
	t.Parallel()
	sh, registry := world(t, small)
	registry.Put("quay.io/a/app:1", lab.Image(t, "amd64", v1.Config{}, lab.Noise(t, "app", 1000)))
	const pack = "imgprep pack --addons-only --arch amd64 --image quay.io/a/app:1 --file site"

	sh.Do(0, "mkdir site && echo other >site/other && %s -o wrong.tar", pack)
	sh.Do(0, "seq 200000 | gzip -n >site/m-1.sql.gz && %s -o old.tar", pack)
	sh.Do(0, "head -c 300K /dev/urandom >site/big.bin && seq 200100 | gzip -n >site/m-2.sql.gz")

	for _, change := range []string{"cp site/m-1.* site/backup.gz", "rm site/m-1.* && mv site/backup.gz site/z.gz"} {
		sh.Do(0, "%s && %s -o new.tar && %[2]s --since old.tar --binary -o binary.tar", change, pack)
		sh.Do(0, "imgprep rebuild binary.tar --base old.tar -o rebuilt.tar && cmp rebuilt.tar new.tar")
	}

	sh.Do(1, "imgprep rebuild binary.tar --base wrong.tar -o no.tar").Refuses("wrong.tar is not the base")
	sh.Do(0, "at=$(($(stat -c %%s old.tar) - 200000)) && echo damage | dd of=old.tar bs=1 seek=$at conv=notrunc")
	sh.Do(1, "imgprep rebuild binary.tar --base old.tar -o no.tar").Refuses("old.tar is damaged")
	sh.Do(0, "test ! -e no.tar")
}

func TestCompactBundle(t *testing.T) {
	t.Parallel()
	sh, registry := world(t, small)

	pack := "imgprep pack --addons-only --arch amd64 --sign key"
	for _, name := range []string{"first", "second", "third"} {
		layer := programLayer(t, "bin/"+name, programText(1, name))
		registry.Put("quay.io/a/"+name+":1", lab.Image(t, "amd64", v1.Config{}, layer))
		pack += " --image quay.io/a/" + name + ":1"
	}

	sh.Do(0, "ssh-keygen -q -t ed25519 -N '' -f key && %s -o plain.tar", pack)
	sh.Do(0, "%s --binary -o compact.tar", pack).Says("in place of")
	if plain, compact := fileSize(t, sh.Path("plain.tar")), fileSize(t, sh.Path("compact.tar")); compact > plain/2 {
		t.Errorf("the compact bundle has %d bytes, and the plain one %d", compact, plain)
	}

	sh.Do(0, "imgprep rebuild --key key.pub -o rebuilt.tar - <compact.tar && cmp rebuilt.tar plain.tar")
	sh.Do(0, "imgprep verify --key key.pub compact.tar").Omits("only its base")
	sh.Do(0, "imgprep inspect compact.tar").Says("a compact bundle")
	sh.Do(2, "imgprep load compact.tar").Refuses("compact bundle", "imgprep rebuild")

	damage(t, sh.Path("compact.tar"))
	sh.Do(1, "imgprep verify compact.tar").Refuses("compact.tar is damaged")
	sh.Do(1, "imgprep rebuild compact.tar -o no.tar").Refuses("compact.tar is damaged")
	sh.Do(0, "test ! -e no.tar")
}
