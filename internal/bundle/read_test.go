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
	in := &input{name: "b"}
	err := in.start(bytes.NewReader(data), int64(len(data)))
	if pipe {
		in = &input{name: "b"}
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
	keys, err := ReadPublicKeys("../../testdata/format1/key.pub")
	if err != nil {
		t.Fatal(err)
	}
	return errors.Join(b.CheckSignature(keys), b.Verify(t.Context(), nil))
}

type member struct {
	tar.Header
	data []byte
}

func members(t testing.TB, data []byte) (all []member) {
	for r := tar.NewReader(bytes.NewReader(data)); ; {
		h, err := r.Next()
		if err != nil {
			return all
		}
		content, err := io.ReadAll(r)
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, member{*h, content})
	}
}

// join writes headers as they are, so that a size can lie.
func join(t testing.TB, all []member) (data []byte) {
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
	last := len(members(t, fixture(t))) - 1
	for name, c := range map[string]struct {
		change func(m []member) []member
		want   string
	}{
		"unchanged":             {func(m []member) []member { return m }, ""},
		"a path that leaves":    {func(m []member) []member { m[document].Name = "../../etc/passwd"; return m }, "does not belong"},
		"an absolute path":      {func(m []member) []member { m[last].Name = "/etc/passwd"; return m }, "in place of"},
		"a symbolic link":       {func(m []member) []member { m[last].Typeflag, m[last].Linkname = tar.TypeSymlink, "/x"; return m }, "not a plain file"},
		"a hard link":           {func(m []member) []member { m[2].Typeflag, m[2].Linkname = tar.TypeLink, "x"; return m }, "not a plain file"},
		"a setuid file":         {func(m []member) []member { m[last].Mode = 0o4755; return m }, "not a plain file"},
		"an extended header":    {func(m []member) []member { m[2].PAXRecords = map[string]string{"A.b": "c"}; return m }, "no plain tar header"},
		"a doubled document":    {func(m []member) []member { return slices.Insert(m, document, m[document]) }, "does not belong"},
		"a second index.json":   {func(m []member) []member { return append(m, m[2]) }, "data in the padding"},
		"a huge manifest":       {func(m []member) []member { m[document].Size = 1 << 40; return m }, "beyond the limit"},
		"a huge lock":           {func(m []member) []member { m[0].Size = 1 << 30; return m }, "beyond the limit"},
		"a layer's size lies":   {func(m []member) []member { m[last].Size = 1 << 40; return m }, "in place of"},
		"a layer is gone":       {func(m []member) []member { return m[:last] }, "b is "},
		"the signature is gone": {func(m []member) []member { return slices.Delete(m, 5, 6) }, "is not signed"},
		"another name for ctr": {func(m []member) []member {
			m[2].data = bytes.ReplaceAll(m[2].data, []byte("pause:3.6"), []byte("pause:3.7"))
			return m
		}, "index.json does not agree"},
		"another name for docker": {func(m []member) []member {
			m[3].data = bytes.ReplaceAll(m[3].data, []byte("pause:3.6"), []byte("pause:3.7"))
			return m
		}, "manifest.json does not agree"},
	} {
		for _, pipe := range []bool{false, true} {
			err := verify(t, join(t, c.change(members(t, fixture(t)))), pipe)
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
		same := func(a, b member) bool {
			return a.Name == b.Name && (bytes.Equal(a.data, b.data) || a.Name == signatureName)
		}
		if verify(t, data, pipe) == nil && !slices.EqualFunc(members(t, data), members(t, right), same) {
			t.Error("a changed bundle passed")
		}
	})
}
