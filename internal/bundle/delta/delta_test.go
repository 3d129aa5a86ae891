package delta

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// fixtures have patches of each kind. Beside each are its base, old.tar, and the hash of what they give.
var fixtures = []string{"binary-delta1/binary.tar", "binary-delta2/binary.tar", "binary-delta2/compact.tar"}

func fixturePath(fixture, name string) string {
	return filepath.Join("../../../testdata", filepath.Dir(fixture), name)
}

func readFixture(t testing.TB, fixture, name string) []byte {
	data, err := os.ReadFile(fixturePath(fixture, name))
	must(t, err)
	return data
}

func rebuild(t *testing.T, delta []byte, base *bundle.Bundle) ([]byte, error) {
	d, err := Open(t.Context(), input.NewReader(bytes.NewReader(delta)), input.StdinPath)
	if err != nil {
		return nil, err
	}
	defer d.Close()

	r, err := NewRebuilder(t.Context(), d, base)
	if err != nil {
		return nil, err
	}

	var whole bytes.Buffer
	err = r.Write(t.Context(), &whole)
	return whole.Bytes(), err
}

// FuzzRebuild changes a released delta anywhere. It then gives the right bundle, or an error and no bundle.
func FuzzRebuild(f *testing.F) {
	const seeds = 40
	for i, fixture := range fixtures {
		f.Add(uint8(i), uint32(0), []byte{}, uint32(0))
		size := len(readFixture(f, fixture, filepath.Base(fixture)))
		for seed := range seeds {
			f.Add(uint8(i), uint32(seed*size/seeds), []byte{'7'}, uint32(0))
		}
	}

	f.Fuzz(func(t *testing.T, which uint8, offset uint32, patch []byte, cut uint32) {
		fixture := fixtures[int(which)%len(fixtures)]
		right := readFixture(t, fixture, filepath.Base(fixture))
		want := strings.Fields(string(readFixture(t, fixture, "new.sha256")))[0]

		data := slices.Clone(right)
		copy(data[int(offset)%len(data):], patch)
		data = data[:len(data)-int(cut)%len(data)]

		got, err := rebuild(t, data, bundletest.Open(t, fixturePath(fixture, "old.tar")))
		isRight := oci.Sum(got).Hex == want
		if isRight != (err == nil) || (bytes.Equal(data, right) && err != nil) {
			t.Errorf("got %d bytes and %v", len(got), err)
		}
	})
}
