package bundle_test

import (
	"archive/tar"
	"bytes"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// The places of entries in the signed fixture.
const (
	lockEntry      = 0
	indexEntry     = 2
	dockerEntry    = 3
	sumsEntry      = 4
	signatureEntry = 5
	manifestEntry  = 7
	packedEntry    = 11
	lastLayerEntry = 13
)

func signedFixture(t testing.TB) (data []byte, key *bundle.PublicKeys) {
	key, err := bundle.ParsePublicKeys(input.File{Name: "key.pub", Data: readFile(t, fixtures+"key.pub")})
	check(t, err)
	return readFile(t, fixtures+"bundle.tar"), key
}

func TestTheFixtureSurvivesTheTestsOwnTarWriter(t *testing.T) {
	data, key := signedFixture(t)
	requireValid(t, joinTar(t, tarFiles(t, data)), key)
}

func TestAChangedHeaderIsRefused(t *testing.T) {
	const notPlain, beyond = "is not a plain file", "is beyond the limit"
	data, key := signedFixture(t)

	for _, test := range []struct {
		name   string
		entry  int
		change func(h *tar.Header)
		want   string
	}{
		{
			name: "a path that leaves", entry: manifestEntry, want: "unexpected entry",
			change: func(h *tar.Header) { h.Name = "../../etc/passwd" },
		},
		{
			name: "an absolute path", entry: lastLayerEntry, want: "does not match the lock",
			change: func(h *tar.Header) { h.Name = "/etc/passwd" },
		},
		{
			name: "an extended header", entry: indexEntry, want: "no plain tar header",
			change: func(h *tar.Header) { h.PAXRecords = map[string]string{"A.b": "c"} },
		},
		{
			name: "a symbolic link", entry: lastLayerEntry, want: "does not match the lock",
			change: func(h *tar.Header) { h.Typeflag = tar.TypeSymlink },
		},
		{name: "a hard link", change: func(h *tar.Header) { h.Typeflag = tar.TypeLink }, want: notPlain},
		{name: "a link's target", change: func(h *tar.Header) { h.Linkname = "x" }, want: notPlain},
		{name: "a setuid file", change: func(h *tar.Header) { h.Mode = 0o4755 }, want: notPlain},
		{name: "an owner", change: func(h *tar.Header) { h.Uid = 1000 }, want: notPlain},
		{name: "a group", change: func(h *tar.Header) { h.Gid = 1000 }, want: notPlain},
		{name: "a time", change: func(h *tar.Header) { h.ModTime = time.Unix(1, 0) }, want: notPlain},
		{name: "a huge lock", change: func(h *tar.Header) { h.Size = lock.MaxSize + 1 }, want: beyond},
		{name: "a huge manifest", entry: manifestEntry, change: func(h *tar.Header) { h.Size = 9 << 20 }, want: beyond},
		{
			name: "a huge layer", entry: lastLayerEntry, want: "does not match the lock",
			change: func(h *tar.Header) { h.Size = 1 << 40 },
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			files := tarFiles(t, data)
			test.change(&files[test.entry].Header)
			requireRefused(t, joinTar(t, files), key, test.want)
		})
	}
}

// withText replaces text in one entry of a bundle.
func withText(t *testing.T, data []byte, entry int, from, to string) []byte {
	files := tarFiles(t, data)
	file := &files[entry]
	file.data = bytes.ReplaceAll(file.data, []byte(from), []byte(to))
	file.Size = int64(len(file.data))
	return joinTar(t, files)
}

func TestChangedContentIsRefused(t *testing.T) {
	data, key := signedFixture(t)

	for _, test := range []struct {
		name           string
		entry          int
		from, to, want string
	}{
		{name: "a name for ctr", entry: indexEntry, from: ":3.6", to: ":3.7", want: "index.json does not agree"},
		{name: "a name for Docker", entry: dockerEntry, from: ":3.6", to: ":3.7", want: "manifest.json does not agree"},
		{name: "the lock's role", entry: lockEntry, from: "worker", to: "other", want: "SHA256SUMS does not agree"},
		{name: "the lock's sizes", entry: lockEntry, from: "size: 2076", to: "size: 7", want: "not match the digest"},
		{name: "the lock's syntax", entry: lockEntry, from: "role:", to: "[", want: "its lock is unreadable"},
		{name: "the sums", entry: sumsEntry, from: "oci-layout", to: "x", want: "SHA256SUMS does not agree"},
		{name: "the signature", entry: signatureEntry, from: "SSH", to: "PGP", want: "does not match its signature"},
		{name: "a manifest", entry: manifestEntry, from: "size", to: "Size", want: "does not match its digest"},
		{name: "the packed index", entry: packedEntry, from: "arm64", to: "s390x", want: "does not agree"},
		{
			name: "a layer", entry: lastLayerEntry, from: "\x1f\x8b", to: "xx",
			want: "of registry.k8s.io/coredns/coredns:v1.12.1 does not match its digest",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			requireRefused(t, withText(t, data, test.entry, test.from, test.to), key, test.want)
		})
	}
}

func TestAnAddedOrMissingEntryIsRefused(t *testing.T) {
	data, key := signedFixture(t)
	files := tarFiles(t, data)
	without := func(entry int) []tarFile { return slices.Concat(files[:entry], files[entry+1:]) }
	withCopy := func(entry, at int) []tarFile { return slices.Insert(slices.Clone(files), at, files[entry]) }

	for _, test := range []struct {
		name  string
		files []tarFile
		want  string
	}{
		{name: "a manifest twice", files: withCopy(manifestEntry, manifestEntry), want: "unexpected entry"},
		{name: "two signatures", files: withCopy(signatureEntry, signatureEntry), want: "unexpected entry"},
		{name: "a second index.json", files: withCopy(indexEntry, len(files)), want: "data in the padding"},
		{name: "no lock", files: without(lockEntry), want: "is not an imgprep bundle"},
		{name: "no index.json", files: without(indexEntry), want: `unexpected entry "manifest.json"`},
		{name: "no signature", files: without(signatureEntry), want: "is not signed"},
		{name: "no packed index", files: without(packedEntry), want: "unexpected entry"},
		{name: "no last layer", files: without(lastLayerEntry), want: " is "},
	} {
		t.Run(test.name, func(t *testing.T) {
			requireRefused(t, joinTar(t, test.files), key, test.want)
		})
	}
}

func TestOnlyADeltaMayLackLayers(t *testing.T) {
	p := bundletest.Packing(t, twoImages())
	p.Omit = bundle.KeysOf(p.Members[:1], nil)
	requireRefused(t, bundletest.Bytes(t, p), nil, "index.json does not agree")

	p.Lock.Since = []string{"v1.33.0"}
	requireValid(t, bundletest.Bytes(t, p), nil)
}

func TestALaterFormatIsNotCalledDamaged(t *testing.T) {
	data, _ := signedFixture(t)
	later := withText(t, data, lockEntry, "formatVersion: 1", "formatVersion: 99")

	verifyBothWays(t, later, nil, func(t *testing.T, err error) {
		if _, newer := errors.AsType[*lock.NewerError](err); !newer || hint.IsNo(err) {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheEndOfABundle(t *testing.T) {
	data, key := signedFixture(t)
	withByteAt := func(offset int) []byte {
		changed := slices.Clone(data)
		changed[offset] = 1
		return changed
	}

	t.Run("the zeros of a tape", func(t *testing.T) {
		requireValid(t, slices.Concat(data, make([]byte, 10240)), key)
	})

	for _, test := range []struct {
		name string
		data []byte
		want string
	}{
		{name: "another tar after it", data: slices.Concat(data, data), want: "there is data after its end"},
		{name: "data in the trailer", data: withByteAt(len(data) - 1), want: "data in the padding"},
		{name: "data after a layer", data: withByteAt(len(data) - 1025), want: "data in the padding"},
		{name: "data after the lock", data: withByteAt(3583), want: "data in the padding at byte 3080"},
		{name: "cut in the trailer", data: data[:25087], want: "is cut short: it ends after 25087 bytes"},
		{name: "cut in a layer", data: data[:23000], want: "is cut short: it ends after 23000 bytes"},
		{name: "cut in the lock", data: data[:1000], want: "is cut short: it ends after 1000 bytes"},
		{name: "cut in the lock's name", data: data[:3], want: "is cut short: it ends after 3 bytes"},
		{name: "a short file of another kind", data: []byte("<html>"), want: "is not an imgprep bundle"},
	} {
		t.Run(test.name, func(t *testing.T) {
			requireRefused(t, test.data, key, test.want)
		})
	}
}

// Whatever passes for the signed fixture holds just its files, for any tar reader.
func FuzzRead(f *testing.F) {
	right, key := signedFixture(f)
	for offset := 0; offset < len(right); offset += 997 {
		f.Add(uint32(offset), []byte{0xff}, uint32(0))
	}

	// A signature's armor can be spelled in several ways.
	same := func(a, b tarFile) bool {
		return a.Name == b.Name && (bytes.Equal(a.data, b.data) || a.Name == "SHA256SUMS.sig")
	}

	f.Fuzz(func(t *testing.T, offset uint32, patch []byte, cut uint32) {
		data := slices.Clone(right)
		copy(data[int(offset)%len(data):], patch)
		data = data[:len(data)-int(cut)%len(data)]

		verifyBothWays(t, data, key, func(t *testing.T, err error) {
			if err == nil && !slices.EqualFunc(tarFiles(t, data), tarFiles(t, right), same) {
				t.Error("a changed bundle passed")
			}
		})
	})
}
