package lab

import (
	"archive/tar"
	"bytes"
	"io"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// bindsLowPorts is cap_net_bind_service=ep, as setcap writes it.
const bindsLowPorts = "\x01\x00\x00\x02\x00\x04\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

// VariedImage has two layers, with every kind of entry that unpacking treats in a way of its own. Its program is
// /usr/bin/varied, in the upper one. That layer starts with the entries of first.
func VariedImage(t T, first ...tar.Header) v1.Image {
	t.Helper()

	lower := LayerOf(t,
		tar.Header{Name: "./", Typeflag: tar.TypeDir, Mode: 0o750},
		tar.Header{Name: "./usr/lib/", Typeflag: tar.TypeDir, Mode: 0o2775, Gid: 50},
		tar.Header{Name: "lib", Typeflag: tar.TypeSymlink, Linkname: "usr/lib"},
		tar.Header{Name: "lib/through-a-link", Size: 10, Mode: 0o644},
		tar.Header{Name: "tmp/", Typeflag: tar.TypeDir, Mode: 0o1777},
		tar.Header{Name: "etc/deleted", Size: 10, Mode: 0o600},
		tar.Header{Name: "etc/kept", Size: 10, Mode: 0o600, Uid: 65532},
		tar.Header{Name: "opt/emptied/old", Size: 10, Mode: 0o644},
		tar.Header{Name: "var/replaced/old", Size: 10, Mode: 0o644},
		tar.Header{Name: "dev/null", Typeflag: tar.TypeChar, Devmajor: 1, Devminor: 3, Mode: 0o666},
		tar.Header{Name: "run/pipe", Typeflag: tar.TypeFifo, Mode: 0o600},
		tar.Header{Name: ".wh.never-there"},
	)
	upper := LayerOf(t, append(first,
		tar.Header{Name: "etc/.wh.deleted"},
		tar.Header{Name: "opt/emptied/", Typeflag: tar.TypeDir, Mode: 0o755},
		tar.Header{Name: "opt/emptied/.wh..wh..opq"},
		tar.Header{Name: "opt/emptied/new", Mode: 0o644},
		tar.Header{Name: "var/replaced", Size: 700, Mode: 0o640},
		tar.Header{Name: "usr/bin/varied", Size: 70_000, Mode: 0o755, PAXRecords: map[string]string{
			"SCHILY.xattr.security.capability": bindsLowPorts,
		}},
		tar.Header{Name: "usr/bin/su", Size: 10, Mode: 0o4755},
		tar.Header{Name: "usr/bin/linked", Typeflag: tar.TypeLink, Linkname: "usr/bin/su", Mode: 0o4755},
		tar.Header{Name: "usr/share/" + strings.Repeat("long-ü", 30), Size: 513, Mode: 0o444},
	)...)
	return Image(t, "amd64", v1.Config{}, lower, upper)
}

// LayerOf fills each file with its own name.
func LayerOf(t T, headers ...tar.Header) v1.Layer {
	var packed bytes.Buffer
	writer := tar.NewWriter(&packed)
	for _, header := range headers {
		Check(t, writer.WriteHeader(&header))
		_, err := writer.Write(bytes.Repeat([]byte(header.Name), int(header.Size))[:header.Size])
		Check(t, err)
	}
	Check(t, writer.Close())

	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(packed.Bytes())), nil
	})
	Check(t, err)
	return layer
}
