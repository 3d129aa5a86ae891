package bundle_test

import (
	"bytes"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// withBMoved is twoImages, with another top layer for b.
func withBMoved() bundletest.Spec {
	spec := twoImages()
	spec.Kubernetes, spec.Members[1] = "v1.34.4", bundletest.Member("example.com/b:1", "", "shared", "moved")
	return spec
}

func TestADeltaFindsItsBaseInASet(t *testing.T) {
	base, next := twoImages(), withBMoved()
	next.Since = &base
	basePath, deltaPath := bundletest.Write(t, base), bundletest.Write(t, next)

	set, err := bundle.OpenSet(t.Context(), input.NewReader(nil), []string{deltaPath, basePath, deltaPath})
	check(t, err)
	defer set.Close()
	if len(set.Bundles) != 2 || set.Bundles[0].Name() != basePath {
		t.Fatalf("the bundles are %s", set.Name())
	}

	members := set.Members()
	if len(members) != 2 || members[1].Digest != set.Bundles[1].Members[1].Digest {
		t.Fatalf("got %d members, or the base's b", len(members))
	}
	for _, member := range members {
		for _, layer := range oci.Layers(member.Graph()) {
			if _, found := set.Section(layer.Digest); !found {
				t.Errorf("%s lacks %s", member.Name, layer.Digest)
			}
		}
	}
}

func TestASetNamesBothBundlesOfAConflict(t *testing.T) {
	paths := []string{bundletest.Write(t, twoImages()), bundletest.Write(t, withBMoved())}
	_, err := bundle.OpenSet(t.Context(), input.NewReader(nil), paths)
	requireRefusal(t, err, paths[0]+" and "+paths[1]+" have different content named example.com/b:1")
}

func TestASetHashesTheCopyThatItReads(t *testing.T) {
	data := bundletest.Bytes(t, bundletest.Packing(t, twoImages()))
	good := bundletest.Open(t, writeTemp(t, data))
	files := tarFiles(t, data)
	data[bytes.LastIndex(data, files[len(files)-1].data)+20] ^= 1
	bad := bundletest.Open(t, writeTemp(t, data))

	set, err := bundle.NewSet(good, bad)
	check(t, err)
	check(t, set.Verify(t.Context(), nil))

	set, err = bundle.NewSet(bad, good)
	check(t, err)
	requireRefusal(t, set.Verify(t.Context(), nil), "does not match its digest")
}
