package e2e_test

import (
	"bytes"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	cdx "github.com/CycloneDX/cyclonedx-go"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"

	"github.com/imgprep/imgprep/e2e/lab"
)

func TestSameLockSameBytes(t *testing.T) {
	sh, registry := packed(t, small)
	sh.Mirror(registry.Behind(t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		time.Sleep(rand.N(20 * time.Millisecond))
		next.ServeHTTP(w, req)
	}))
	sh.Do(0, "imgprep pack --k8s v1.34.3 --cache-dir a -o shuffled.tar && cmp bundle.tar shuffled.tar")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --cache-dir b -o - | cmp - bundle.tar")
	sh.Do(0, "imgprep pack --k8s v1.34.3 -o /dev/stdout | cmp - bundle.tar")
	sh.Do(0, "tar -tf bundle.tar | sed -n 1,5p | xargs").Says("imgprep.lock oci-layout index.json manifest.json SHA256SUMS")
}

func TestPlatforms(t *testing.T) {
	sh, registry := world(t, small)
	amd64, arm64 := lab.Image(t, "amd64", v1.Config{}, lab.Noise(t, "a", 100)), lab.Image(t, "arm64", v1.Config{}, lab.Noise(t, "b", 100))
	attestation := lab.Image(t, "unknown", v1.Config{}, lab.Noise(t, "c", 100))
	registry.Put("quay.io/a/attested:1", mutate.AppendManifests(lab.Index(t, amd64, arm64),
		mutate.IndexAddendum{Add: attestation, Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "unknown", Architecture: "unknown"}}}))
	registry.Put("quay.io/a/lone:1", amd64)
	digest, err := attestation.Digest()
	lab.Check(t, err)

	sh.Do(0, "imgprep pack --k8s v1.34.3 --arch amd64,aarch64 --image quay.io/a/attested:1 && imgprep verify && tar -tf bundle.tar").Omits(digest.Hex)
	if img := imageOf(sh, "bundle.tar", "quay.io/a/attested:1"); len(img.Platforms) != 2 {
		t.Errorf("platforms: %v", img.Platforms)
	}
	sh.Do(0, "imgprep pack --k8s v1.34.3 --image quay.io/a/lone:1")
	sh.Do(2, "imgprep pack --k8s v1.34.3 --arch arm64 --image quay.io/a/lone:1").Refuses("quay.io/a/lone:1", "it is for linux/amd64, not linux/arm64")
}

func TestSchema1IsNamed(t *testing.T) {
	sh, registry := world(t, small)
	sh.Do(0, "skopeo copy --format v2s1 --src-tls-verify=false --dest-tls-verify=false docker://%s docker://%s", registry.Name(pause), registry.Name("quay.io/a/old:1"))
	sh.Do(2, "imgprep pack --k8s v1.34.3 --image quay.io/a/old:1").Refuses("quay.io/a/old:1", "schema 1")
}

func TestAbsentCoverImageIsLeftOut(t *testing.T) {
	sh, registry := world(t, small)
	sh.Mirror(registry.Behind(t, func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		req.URL.Path = strings.Replace(req.URL.Path, "manifests/3.9", "manifests/absent", 1)
		next.ServeHTTP(w, req)
	}))
	sh.Do(0, "imgprep lock --k8s v1.34.3").Warns("warning: a cover image is left out: registry.k8s.io/pause:3.9 (not found)")
	sh.Do(0, "imgprep lock --check && imgprep pack && imgprep inspect").Says("left out: registry.k8s.io/pause:3.9")
	sh.Do(2, "imgprep pack --k8s v1.34.3 --sandbox-image registry.k8s.io/pause:3.9").Refuses("pause:3.9", "404")
}

func TestDamagedBundles(t *testing.T) {
	sh, _ := packed(t, small)
	sh.Do(0, "imgprep verify && gzip <bundle.tar | imgprep verify - && zstd -q bundle.tar && imgprep verify bundle.tar.zst").Says("intact")
	sh.Do(0, "head -c 200000 bundle.tar >cut.tar && imgprep inspect cut.tar").Says(apiServer).Warns("cut short")
	sh.Do(1, "imgprep verify cut.tar").Refuses("cut short")
	sh.Do(1, "imgprep verify - <cut.tar").Refuses("cut short")
	sh.Do(1, "cat bundle.tar bundle.tar | imgprep verify -").Refuses("data after its end")
	sh.Do(2, "imgprep verify absent.tar").Refuses("no such file")
	damage(t, sh.Path("bundle.tar"))
	sh.Do(1, "imgprep verify").Refuses("is damaged", "does not match its digest")
}

func TestParts(t *testing.T) {
	sh, _ := packed(t, small)
	sh.Do(0, "mv bundle.tar whole && imgprep pack --k8s v1.34.3 --arch amd64,arm64 --split 200KB && mkdir old && cp bundle.tar.* old")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --split 400KB && cat bundle.tar* | cmp - whole && sha256sum -c bundle-parts.sha256")
	sh.Do(0, "imgprep verify && imgprep verify bundle.tar.001 && imgprep inspect").Says(apiServer)
	sh.Do(0, "mkdir good && cp bundle* good")
	for change, says := range map[string]string{
		"rm bundle.tar.002":            "bundle.tar.002 is missing",
		"rm bundle.tar.001":            "bundle.tar.001 is missing",
		"rm bundle.tar.004":            "bundle.tar.004 is missing",
		"cp old/bundle.tar.003 .":      "bundle.tar.003 is damaged",
		"cp old/bundle.tar.005 .":      "bundle.tar.005 is damaged",
		"truncate -s 9 bundle.tar.002": "bundle.tar.002 is damaged",
		"mv bundle.tar.002 x; mv bundle.tar.003 bundle.tar.002; mv x bundle.tar.003": "bundle.tar.002 and bundle.tar.003 is",
	} {
		sh.Do(1, "rm bundle*; cp good/* .; %s; imgprep verify", change).Refuses(strings.TrimSuffix(says, " is"))
	}
}

func TestSignatures(t *testing.T) {
	sh, _ := packed(t, small)
	sh.Do(0, "ssh-keygen -q -t ed25519 -N secret -f key && ssh-keygen -q -t rsa -N '' -f other")
	sh.Do(2, "imgprep pack --k8s v1.34.3 --sign key").Refuses("IMGPREP_PASSPHRASE")
	sh.Do(0, "IMGPREP_PASSPHRASE=secret imgprep pack --k8s v1.34.3 --sign key -o signed.tar && imgprep verify signed.tar --key key.pub").Says("trusted key")
	sh.Do(0, "imgprep pack --k8s v1.34.3 --sign other -o rsa.tar && imgprep verify rsa.tar --key other.pub")
	for bundle, key := range map[string]string{"signed.tar": "key.pub", "rsa.tar": "other.pub"} {
		sh.Do(0, `rm -rf x; mkdir x && cd x && tar -xf ../%s && echo "me $(cat ../%s)" >../signers
			ssh-keygen -Y verify -f ../signers -I me -n imgprep -s SHA256SUMS.sig <SHA256SUMS
			sha256sum --quiet -c SHA256SUMS
			diff <(cut -c67- SHA256SUMS | sort) <(tar -tf ../%[1]s | grep -v ^SHA256SUMS | sort)`, bundle, key).Says("Good")
	}
	c := start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
	sh.Do(0, "cp signed.tar layer.tar && LC_ALL=C sed 's/etcd:3.6.5-0/etcd:3.6.6-0/g' signed.tar >renamed.tar")
	damage(t, sh.Path("layer.tar"))
	for _, command := range []string{"verify", "load"} {
		sh.Do(1, "imgprep %s --key other.pub signed.tar", command).Refuses("not in other.pub")
		sh.Do(1, "imgprep %s --key key.pub bundle.tar", command).Refuses("is not signed")
		sh.Do(1, "imgprep %s --key key.pub renamed.tar", command).Refuses("damaged")
		sh.Do(1, "imgprep %s --key key.pub layer.tar", command).Refuses("damaged")
		sh.Do(2, "imgprep %s --key '' bundle.tar", command).Refuses()
	}
	if blobs := sh.Do(0, "ctr content ls -q").Line(); blobs != "" {
		t.Errorf("a refused load wrote %s", blobs)
	}
	if sh.Do(0, "imgprep load --key key.pub signed.tar"); c.Status(etcd) == nil {
		t.Error("the signed bundle was not loaded")
	}
}

func TestCycloneDX(t *testing.T) {
	sh, _ := world(t, small)
	out := sh.Do(0, "imgprep pack --k8s v1.34.3 --arch amd64,arm64 >/dev/null && imgprep inspect -o cyclonedx").Out
	var bom cdx.BOM
	lab.Check(t, cdx.NewBOMDecoder(bytes.NewBufferString(out), cdx.BOMFileFormatJSON).Decode(&bom))
	hashes := map[string]string{}
	for _, component := range *bom.Components {
		hashes[component.BOMRef] = (*component.Hashes)[0].Value
	}
	for _, img := range lockOf(sh, "bundle.tar").Images {
		for _, p := range img.Platforms {
			if got := hashes[img.Name+" linux/"+p.Arch]; got != p.Manifest.Hex {
				t.Errorf("%s for %s has the hash %q", img.Name, p.Arch, got)
			}
		}
	}
}
