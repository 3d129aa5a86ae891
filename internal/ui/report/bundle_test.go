package report

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle/delta"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/package-url/packageurl-go"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
)

// openFixture opens a released bundle, whose digests never change. A pipe keeps its path out of the reports.
func openFixture(t *testing.T, name string) *bundle.Bundle {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../../testdata/format1", name))
	if err != nil {
		t.Fatal(err)
	}
	return bundletest.Pipe(t, data)
}

func TestBundle(t *testing.T) {
	signed := openFixture(t, "bundle.tar")
	assertReport(t, "bundle", func(p Printer) error { return p.Bundle(examined(signed), "v1") }, CycloneDX)

	delta := openFixture(t, "delta.tar")
	delta.Lock.LeftOut = []lock.LeftOut{
		{Name: "k8s.io/pause:3.1", Why: "not found"},
		{Name: "k8s.io/pause:3.2", Arch: "arm64", Why: "no such platform"},
	}
	assertReport(t, "bundle-delta", func(p Printer) error { return p.Bundle(examined(delta), "v1") })
}

func TestVerified(t *testing.T) {
	signed := openFixture(t, "bundle.tar")
	assertReport(t, "verified-trusted", func(p Printer) error { return p.Verified(examined(signed, signed.Signer())) })
	assertReport(t, "verified-signed", func(p Printer) error { return p.Verified(examined(signed)) })

	unsigned := openFixture(t, "delta.tar")
	assertReport(t, "verified-unsigned", func(p Printer) error { return p.Verified(examined(unsigned)) })
}

func TestPacked(t *testing.T) {
	l := &lock.Lock{
		Kubernetes: []string{"v1.33.4", "v1.34.3"},
		Arch:       []string{"amd64", "arm64"},
		Images:     make([]lock.Entry, 2),
	}
	const summary = ": 2 images for Kubernetes v1.33.4, v1.34.3 (amd64, arm64), 3.0 MiB; " +
		"name cluster, ID 14de79aa7055\n"

	whole := bundle.Written{Files: []string{"b.tar"}, Size: 3 << 20}
	assertText(t, func(p Printer) error { return p.Packed(whole, l, 0) }, "wrote b.tar"+summary)
	assertText(t, func(p Printer) error { return p.Packed(whole, l, 60<<20) },
		"wrote b.tar"+strings.Replace(summary, ";", " in place of 60 MiB (5.0%);", 1))

	parts := bundle.Written{Files: []string{"b.tar.001", "b.tar.002", "b.tar.003"}, Size: 3 << 20}
	assertText(t, func(p Printer) error { return p.Packed(parts, l, 0) }, "wrote b.tar.001 to b.tar.003"+summary)
}

func TestPackageURL(t *testing.T) {
	hex := strings.Repeat("a", 64)
	platform := lock.Platform{Arch: "arm64", Manifest: v1.Hash{Algorithm: "sha256", Hex: hex}}

	tests := []struct{ name, image, qualifiers string }{
		{
			name:       "by tag, from a registry with a port",
			image:      "example.com:5000/team/app:v1",
			qualifiers: "arch=arm64&repository_url=example.com:5000%2Fteam%2Fapp&tag=v1",
		},
		{
			name:       "by the digest of an index",
			image:      "example.com/app@sha256:" + strings.Repeat("b", 64),
			qualifiers: "arch=arm64&repository_url=example.com%2Fapp",
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got := packageURL(ref.Split(test.image), platform)

			if want := "pkg:oci/app@sha256:" + hex + "?" + test.qualifiers; got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
			if _, err := packageurl.FromString(got); err != nil {
				t.Error(err)
			}
		})
	}
}

func examined(b *bundle.Bundle, trusted ...string) *delta.Examined {
	return &delta.Examined{Bundle: b, FileSize: b.Size(), Trusted: trusted}
}
