package bundle

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
)

func fixture(t testing.TB) []byte {
	data, err := os.ReadFile("../../testdata/format1/bundle.tar")
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// verify reads data as a file, or as a pipe, and requires the fixture's signature.
func verify(t testing.TB, data []byte, pipe bool) error {
	in := &archive{name: "b"}
	err := in.start(bytes.NewReader(data), int64(len(data)))
	if pipe {
		in = &archive{name: "b"}
		err = in.startStream(bytes.NewReader(data))
	}
	if err != nil {
		return err
	}
	defer in.close() //nolint:errcheck // It holds no file.
	b, err := readHead(t.Context(), in)
	if err != nil {
		return err
	}
	file, err := input.ReadFile("../../testdata/format1/key.pub", input.MaxSettings)
	if err != nil {
		t.Fatal(err)
	}
	keys, err := ParsePublicKeys(file)
	if err != nil {
		t.Fatal(err)
	}
	return errors.Join(b.CheckSignature(keys), b.Verify(t.Context(), nil))
}

type tarFile struct {
	tar.Header
	data []byte
}

func tarFiles(t testing.TB, data []byte) (all []tarFile) {
	for r := tar.NewReader(bytes.NewReader(data)); ; {
		h, err := r.Next()
		if err != nil {
			return all
		}
		content, err := io.ReadAll(r)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, tarFile{*h, content})
	}
}

// join writes headers as they are, so that a size can lie.
func join(t testing.TB, all []tarFile) (data []byte) {
	for _, m := range all {
		var header bytes.Buffer
		if m.Format = tar.FormatUnknown; m.Size >= 8<<30 {
			m.Format = tar.FormatGNU
		}
		if err := tar.NewWriter(&header).WriteHeader(&m.Header); err != nil {
			t.Fatal(err)
		}
		data = slices.Concat(data, header.Bytes(), m.data, make([]byte, int(padded(int64(len(m.data))))-len(m.data)))
	}
	return append(data, make([]byte, trailer)...)
}

func TestHostileArchivesAreRefused(t *testing.T) {
	const document = 7
	last := len(tarFiles(t, fixture(t))) - 1
	for name, c := range map[string]struct {
		change func(m []tarFile) []tarFile
		want   string
	}{
		"unchanged":             {func(m []tarFile) []tarFile { return m }, ""},
		"a path that leaves":    {func(m []tarFile) []tarFile { m[document].Name = "../../etc/passwd"; return m }, "does not belong"},
		"an absolute path":      {func(m []tarFile) []tarFile { m[last].Name = "/etc/passwd"; return m }, "in place of"},
		"a symbolic link":       {func(m []tarFile) []tarFile { m[last].Typeflag, m[last].Linkname = tar.TypeSymlink, "/x"; return m }, "not a plain file"},
		"a hard link":           {func(m []tarFile) []tarFile { m[2].Typeflag, m[2].Linkname = tar.TypeLink, "x"; return m }, "not a plain file"},
		"a setuid file":         {func(m []tarFile) []tarFile { m[last].Mode = 0o4755; return m }, "not a plain file"},
		"an extended header":    {func(m []tarFile) []tarFile { m[2].PAXRecords = map[string]string{"A.b": "c"}; return m }, "no plain tar header"},
		"a doubled document":    {func(m []tarFile) []tarFile { return slices.Insert(m, document, m[document]) }, "does not belong"},
		"a second index.json":   {func(m []tarFile) []tarFile { return append(m, m[2]) }, "data in the padding"},
		"a huge manifest":       {func(m []tarFile) []tarFile { m[document].Size = 1 << 40; return m }, "beyond the limit"},
		"a huge lock":           {func(m []tarFile) []tarFile { m[0].Size = 1 << 30; return m }, "beyond the limit"},
		"a layer's size lies":   {func(m []tarFile) []tarFile { m[last].Size = 1 << 40; return m }, "in place of"},
		"a layer is gone":       {func(m []tarFile) []tarFile { return m[:last] }, "b is "},
		"the signature is gone": {func(m []tarFile) []tarFile { return slices.Delete(m, 5, 6) }, "is not signed"},
		"another name for ctr": {func(m []tarFile) []tarFile {
			m[2].data = bytes.ReplaceAll(m[2].data, []byte("pause:3.6"), []byte("pause:3.7"))
			return m
		}, "index.json does not agree"},
		"another name for docker": {func(m []tarFile) []tarFile {
			m[3].data = bytes.ReplaceAll(m[3].data, []byte("pause:3.6"), []byte("pause:3.7"))
			return m
		}, "manifest.json does not agree"},
	} {
		for _, pipe := range []bool{false, true} {
			err := verify(t, join(t, c.change(tarFiles(t, fixture(t)))), pipe)
			if (err == nil) != (c.want == "") || err != nil && (!strings.Contains(err.Error(), c.want) || !hint.IsNo(err) || len(hint.Of(err)) == 0) {
				t.Errorf("%s, pipe %t: %v", name, pipe, err)
			}
		}
	}
}

// Whatever passes for the signed fixture holds just its files, for any tar reader.
func FuzzRead(f *testing.F) {
	right := fixture(f)
	for offset := 0; offset < len(right); offset += 997 {
		f.Add(uint32(offset), []byte{0xff}, uint32(0), offset%2 == 0)
	}
	f.Fuzz(func(t *testing.T, offset uint32, patch []byte, cut uint32, pipe bool) {
		data := slices.Clone(right)
		copy(data[int(offset)%len(data):], patch)
		data = data[:len(data)-int(cut)%len(data)]
		same := func(a, b tarFile) bool {
			return a.Name == b.Name && (bytes.Equal(a.data, b.data) || a.Name == signatureName)
		}
		if verify(t, data, pipe) == nil && !slices.EqualFunc(tarFiles(t, data), tarFiles(t, right), same) {
			t.Error("a changed bundle passed")
		}
	})
}
