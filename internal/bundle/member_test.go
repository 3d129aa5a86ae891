package bundle_test

import (
	"reflect"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/lock"
)

func TestNewMemberRecordsWhatIsPacked(t *testing.T) {
	img := ocitest.Store{}.Add(t, ocitest.Spec{Name: "example.com/a:1", Layers: []string{"lower", "upper"}})
	if all := lock.NewMember(lock.Entry{}, img); all.Packed != "" || len(all.Platforms) != 2 {
		t.Errorf("with every platform: got %+v", all.Entry)
	}

	img.Variants = img.Variants[1:]
	arm64 := img.Variants[0]
	want := lock.Entry{
		Name:   "example.com/a:1",
		Digest: img.Top.Digest,
		Packed: img.Graph().Digest.String(),
		Platforms: []lock.Platform{{
			Arch:     "arm64",
			Manifest: arm64.Manifest.Digest,
			Config:   arm64.Config.Digest,
			Size:     arm64.Layers[0].Size + arm64.Layers[1].Size,
		}},
	}
	if got := lock.NewMember(lock.Entry{Name: want.Name}, img).Entry; !reflect.DeepEqual(got, want) {
		t.Errorf("with one platform:\ngot  %+v\nwant %+v", got, want)
	}
}

func TestReadMember(t *testing.T) {
	const edited = "the lock's entry for amd64 does not match the digest"
	store := ocitest.Store{}
	img := store.Add(t, ocitest.Spec{Name: "example.com/a:1"})
	other := oci.Sum([]byte("other"))

	want := lock.NewMember(lock.Entry{Name: "example.com/a:1"}, img)
	if got, err := lock.ReadMember(t.Context(), store, want.Entry); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v, %v\nwant %+v", got, err, want)
	}

	for _, test := range []struct {
		name   string
		change func(e *lock.Entry)
		want   string
	}{
		{name: "another digest", change: func(e *lock.Entry) { e.Digest = other }, want: "the store lacks"},
		{name: "another platform", change: func(e *lock.Entry) { e.Platforms[0].Arch = "arm" }, want: "wrong platform"},
		{name: "another manifest", change: func(e *lock.Entry) { e.Platforms[0].Manifest = other }, want: edited},
		{name: "another config", change: func(e *lock.Entry) { e.Platforms[0].Config = other }, want: edited},
		{name: "another size", change: func(e *lock.Entry) { e.Platforms[0].Size++ }, want: edited},
	} {
		t.Run(test.name, func(t *testing.T) {
			entry := lock.NewMember(lock.Entry{Name: "example.com/a:1"}, img).Entry
			test.change(&entry)

			_, err := lock.ReadMember(t.Context(), store, entry)
			requireError(t, err, test.want)
		})
	}
}

func TestNestedIndexesTravelInTheLock(t *testing.T) {
	store := ocitest.Store{}
	inner := store.Add(t, ocitest.Spec{Name: "example.com/a:1"})
	img := oci.Image{Ref: inner.Ref, Top: oci.NewIndex(inner.Top.MediaType, []oci.Entry{inner.Top.Entry()})}
	variant, err := oci.Walker{Source: store}.Select(t.Context(), img, "amd64", v1.Hash{})
	check(t, err)
	img.Variants = []oci.Variant{variant}

	member := lock.NewMember(lock.Entry{Name: "example.com/a:1", Component: "extra"}, img)
	versions := []string{"v1.34.3"}
	l := &lock.Lock{FormatVersion: 1, Kubernetes: versions, Kubeadm: versions, Arch: []string{"amd64"}}
	l.Images = []lock.Entry{member.Entry}
	packing := &bundle.Packing{Lock: l, Members: []lock.Member{member}, Source: store, Jobs: 1}

	read := bundletest.Pipe(t, bundletest.Bytes(t, packing)).Images[0]
	if !reflect.DeepEqual(read.Image, img) || len(variant.Indexes) != 1 {
		t.Errorf("got  %+v\nwant %+v", read.Image, img)
	}
	if read.Packed == "" {
		t.Error("push would write the top index, without the one below it")
	}
}
