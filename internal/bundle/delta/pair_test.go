package delta

import (
	"archive/tar"
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
)

type file struct {
	name    string
	content []byte
}

func tarOf(t testing.TB, files ...file) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, f := range files {
		must(t, writeEntry(w, f.name, f.content))
	}
	must(t, w.Close())
	return out.Bytes()
}

// noise does not compress, so only its earlier version makes it small.
func noise(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{byte(seed), byte(seed >> 8)}).Read(data)
	return data
}

func edited(content []byte) []byte {
	return slices.Concat(content[:len(content)/2], []byte("new"), content[len(content)/2:])
}

func TestEachFileFindsItsEarlierVersion(t *testing.T) {
	tests := []struct {
		name, oldName, newName string
		count, size            int
		// shift is added to the number in the new name.
		shift int
	}{
		{"disks that differ in a digit", "disk%d.img", "disk%d.img", 9, 300_000, 0},
		{"10,000 numbered files", "data/%d", "data/%d", 10_000, 2000, 0},
		{"disks that changed names", "disk%d.img", "disk%d.img", 9, 300_000, 1},
		{"renamed programs", "bin/old%d", "opt/new%d", 3, 300_000, 0},
		{"a version in the path", "app-1.%d/main.py", "app-2.%d/main.py", 1, 20_000, 1},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()

			var old [2][]file
			var newer []file
			for i := range test.count {
				content := noise(i, test.size)
				old[i%2] = append(old[i%2], file{fmt.Sprintf(test.oldName, i), content})
				newer = append(newer, file{fmt.Sprintf(test.newName, i+test.shift), edited(content)})
			}

			blob := tarOf(t, newer...)
			if size := roundTrip(t, "the layer", blob, tarOf(t, old[0]...), tarOf(t, old[1]...)); size > len(blob)/50 {
				t.Errorf("the patch has %d bytes, and the layer %d", size, len(blob))
			}
		})
	}
}

func TestALayerBuildsOnItself(t *testing.T) {
	content := noise(1, 400_000)
	blob := tarOf(t, file{"first", content}, file{"second", edited(content)}, file{"third", content})
	if size := roundTrip(t, "the layer", blob); size > len(content)*102/100 {
		t.Errorf("the patch has %d bytes, and one of its files %d", size, len(content))
	}
}

func TestFilesOfTheSameFewWordsAreToldApart(t *testing.T) {
	var old, newer []file
	for i := range 8 {
		var content []byte
		for _, word := range noise(i, 30_000) {
			content = fmt.Appendln(content, "symbol", word%40)
		}
		name := string(rune('a' + i))
		old, newer = append(old, file{name, content}), append(newer, file{name, edited(content)})
	}

	if size := roundTrip(t, "the layer", tarOf(t, newer...), tarOf(t, old...)); size > 10_000 {
		t.Errorf("the patch has %d bytes", size)
	}
}
