package e2e_test

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/compression"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/sys/unix"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/image/oci"
)

const (
	// With debugLog, containerd logs unpackedByDaemon for each layer that it unpacks itself.
	debugLog         = "[debug]\nlevel = \"debug\""
	unpackedByDaemon = "diff applied"

	// worthStaging is a size at which load unpacks a layer ahead of those below it.
	worthStaging = 1 << 20
)

var (
	layerTime   = time.Date(2020, 2, 3, 4, 5, 6, 0, time.UTC)
	snapshotDir = regexp.MustCompile(`/[^"=:]+/snapshots/\d+/fs`)
)

func tarEntry(kind byte, name string, mode int64, owner int) tar.Header {
	return tar.Header{Typeflag: kind, Name: name, Mode: mode, Uid: owner, Gid: owner + 1, ModTime: layerTime}
}

func tarDir(name string, mode int64, owner int) tar.Header {
	return tarEntry(tar.TypeDir, name, mode, owner)
}

func tarFile(name string, mode int64, size int64) tar.Header {
	h := tarEntry(tar.TypeReg, name, mode, 7)
	h.Size = size
	return h
}

func tarLink(kind byte, name, target string) tar.Header {
	h := tarEntry(kind, name, 0o4755, 9)
	h.Linkname = target
	return h
}

func tarDevice(kind byte, name string, major, minor int64) tar.Header {
	h := tarEntry(kind, name, 0o660, 5)
	h.Devmajor, h.Devminor = major, minor
	return h
}

func withXattr(h tar.Header, name, value string) tar.Header {
	h.PAXRecords = map[string]string{"SCHILY.xattr." + name: value}
	return h
}

// bottomEntries start with a file that tells this layer from others.
func bottomEntries(name, outside string) []tar.Header {
	return []tar.Header{
		tarFile(name, 0o644, 1),
		tarDir("./", 0o700, 3),
		withXattr(tarDir("home/", 0o2750, 1000), "user.of-dir", "kept"),
		tarDir("home/deep/", 0o1777, 2000),
		tarFile("etc/deleted", 0o600, 10),
		tarFile("etc/kept", 0o600, 10),
		tarFile("opt/emptied/old", 0o644, 10),
		tarDir("usr/lib/", 0o711, 40),
		tarLink(tar.TypeSymlink, "lib", "usr/lib"),
		tarLink(tar.TypeSymlink, "way-out", outside),
		tarFile("lib/through-a-link", 0o644, 10),
		tarFile("gone", 0o644, 10),
		tarFile(".wh.gone", 0, 0),
		tarFile("opt/.wh..wh..opq", 0, 0),
	}
}

// describedEntries have an entry for every directory, so they do not depend on the layers below.
func describedEntries(outside string) []tar.Header {
	const bindsLowPorts = "\x01\x00\x00\x02\x00\x04\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"

	return []tar.Header{
		tarDir("./", 0o700, 3),
		tarDir("etc/", 0o750, 4),
		tarFile("etc/.wh.deleted", 0, 0),
		tarLink(tar.TypeSymlink, "etc/to-lower", "kept"),
		tarDir("opt/", 0o2755, 6),
		tarFile("opt/before", 0o644, 3),
		tarFile("opt/.wh..wh..opq", 0, 0),
		tarFile("opt/su", 0o6755, 70_000),
		tarLink(tar.TypeLink, "opt/linked", "opt/su"),
		withXattr(tarFile("capable", 0o755, 10), "security.capability", bindsLowPorts),
		withXattr(tarFile("noted", 0, 10), "user.note", "a\x00b"),
		withXattr(tarDir("home/", 0o755, 0), "trusted.overlay.opaque", "y"),
		tarDevice(tar.TypeChar, "null", 1, 3),
		tarDevice(tar.TypeBlock, "disk", 259, 70_000),
		tarDevice(tar.TypeFifo, "pipe", 0, 0),
		tarFile("twice", 0o644, 5),
		tarFile("twice", 0o640, 700),
		tarFile(strings.Repeat("long-ü", 30), 0o444, 513),
		tarLink(tar.TypeSymlink, "canary", outside+"/canary"),
		tarFile("canary", 0o644, 4),
	}
}

// impliedEntries take their directories from the layers below.
func impliedEntries() []tar.Header {
	return []tar.Header{
		tarFile("home/deep/new/file", 0o644, 10),
		tarFile("lib/through-a-lower-link", 0o644, 10),
		tarFile("etc/kept/was-a-file", 0o644, 10),
		tarFile("opt/emptied/.wh..wh..opq", 0, 0),
		tarFile("usr/.wh.lib", 0, 0),
	}
}

// leavingEntries would each change the directory outside, if their paths were followed as they are written.
func leavingEntries(outside string) []tar.Header {
	upward := strings.Repeat("../", 20) + outside[1:]

	return []tar.Header{
		tarFile(outside+"/absolute", 0o644, 4),
		tarFile(upward+"/canary", 0o644, 4),
		tarLink(tar.TypeLink, "hard", upward+"/canary"),
		tarLink(tar.TypeSymlink, "absolute", outside),
		tarFile("absolute/by-absolute-link", 0o644, 4),
		tarLink(tar.TypeSymlink, "relative", upward),
		tarFile("relative/by-relative-link", 0o644, 4),
		tarFile("way-out/by-lower-link", 0o644, 4),
	}
}

// paddedLayer is large enough to be staged.
func paddedLayer(t *testing.T, entries []tar.Header) v1.Layer {
	plain := lab.LayerOf(t, append(entries, tarFile("padding", 0o644, worthStaging))...)
	layer, err := tarball.LayerFromOpener(plain.Uncompressed, tarball.WithCompressionLevel(gzip.NoCompression))
	lab.Check(t, err)
	return layer
}

func zstdLayer(t *testing.T, entries []tar.Header) v1.Layer {
	layer, err := tarball.LayerFromOpener(lab.LayerOf(t, entries...).Uncompressed,
		tarball.WithCompression(compression.ZStd), tarball.WithMediaType(types.OCILayerZStd))
	lab.Check(t, err)
	return layer
}

// packStacks writes bundle.tar with an image for each stack of layers, in this order, and returns their chain IDs.
func packStacks(t *testing.T, stacks ...[]v1.Layer) (sh *lab.Shell, chainIDs []v1.Hash) {
	sh, registry := world(t, small)

	command := packWorker
	for i, layers := range stacks {
		img := lab.Image(t, "amd64", v1.Config{}, layers...)
		name := fmt.Sprint("quay.io/lab/stack:", i)
		registry.Put(name, img)
		command += "," + name

		config, err := img.ConfigFile()
		lab.Check(t, err)
		chainIDs = append(chainIDs, oci.ChainIDs(config.RootFS.DiffIDs)...)
	}

	sh.Do(0, "%s --k8s v1.34.3", command)
	return sh, chainIDs
}

func startWithOverlay(sh *lab.Shell, binary string) *lab.Containerd {
	c := start(sh, lab.ContainerdOptions{Binary: binary, Extra: debugLog})
	if c.Snapshotter != "overlayfs" {
		lab.Missing(sh.T, "overlayfs")
	}
	return c
}

// snapshotFiles describes the directory of each snapshot.
func snapshotFiles(sh *lab.Shell, chainIDs []v1.Hash) (lines []string) {
	for i, chainID := range chainIDs {
		mount := sh.Do(0, "ctr snapshots view --mounts view-%d %s", i, chainID).Out

		for _, line := range describeTree(sh.T, snapshotDir.FindString(mount)) {
			lines = append(lines, fmt.Sprint("snapshot ", i, ": ", line))
		}
	}
	return lines
}

func describeTree(t lab.T, dir string) (lines []string) {
	lab.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		lab.Check(t, err)

		var stat unix.Stat_t
		lab.Check(t, unix.Lstat(path, &stat))

		modified := "now"
		if at := time.Unix(stat.Mtim.Unix()); !at.After(layerTime) {
			modified = at.UTC().String()
		}

		content, _ := os.Readlink(path)
		if entry.Type().IsRegular() {
			content = fmt.Sprintf("%x", sha256.Sum256([]byte(lab.Read(t, path))))
		}

		lines = append(lines, fmt.Sprintf("%s mode %o owner %d:%d links %d device %d modified %s %s %q",
			path[len(dir):], stat.Mode, stat.Uid, stat.Gid, stat.Nlink, stat.Rdev,
			modified, content, xattrsOf(t, path)))
		return nil
	}))
	return lines
}

func xattrsOf(t lab.T, path string) map[string]string {
	buf := make([]byte, 1024)
	size, err := unix.Llistxattr(path, buf)
	lab.Check(t, err)

	all := map[string]string{}
	for name := range strings.FieldsFuncSeq(string(buf[:size]), func(r rune) bool { return r == 0 }) {
		size, err = unix.Lgetxattr(path, name, buf)
		lab.Check(t, err)
		all[name] = string(buf[:size])
	}
	return all
}

func requireSameLines(t *testing.T, got, want []string) {
	t.Helper()

	for _, line := range got {
		if !slices.Contains(want, line) {
			t.Errorf("unexpected: %s", line)
		}
	}
	for _, line := range want {
		if !slices.Contains(got, line) {
			t.Errorf("missing:    %s", line)
		}
	}
}

// loadWithLateLayer pipes the bundle to load, and holds back a layer until another is staged.
func loadWithLateLayer(sh *lab.Shell, c *lab.Containerd, late v1.Layer, staged v1.Hash) {
	t := sh.T
	digest, err := late.Digest()
	lab.Check(t, err)
	bundle := lab.Read(t, sh.Path("bundle.tar"))
	cut := strings.LastIndex(bundle, "blobs/sha256/"+digest.Hex)

	cmd := sh.Command("imgprep", "load", "-")
	pipe, err := cmd.StdinPipe()
	lab.Check(t, err)
	load := lab.Start(t, cmd)

	_, _ = io.WriteString(pipe, bundle[:cut]) // If load has ended, Await says so.
	load.Await(t, func() bool {
		found, _ := filepath.Glob(c.Root + "/*.overlayfs/snapshots/*/fs/" + staged.Hex + "/padding")
		return len(found) > 0
	})
	_, _ = io.WriteString(pipe, bundle[cut:])
	lab.Check(t, pipe.Close())

	if code, log := load.Wait(), lab.Read(t, load.Log); code != 0 || strings.Contains(log, "xattr") {
		t.Fatalf("exit %d:\n%s", code, log)
	}
}

func TestSnapshotsAreAsContainerdUnpacksThem(t *testing.T) {
	t.Parallel()

	outside := lab.Dir(t)
	lab.Write(t, filepath.Join(outside, "canary"), "alive")
	untouched := describeTree(t, outside)

	early, late := lab.LayerOf(t, bottomEntries("early", outside)...), lab.LayerOf(t, bottomEntries("late", outside)...)
	described, implied := paddedLayer(t, describedEntries(outside)), paddedLayer(t, impliedEntries())
	leaving := paddedLayer(t, leavingEntries(outside))
	sh, chainIDs := packStacks(t,
		[]v1.Layer{early, lab.LayerOf(t, describedEntries(outside)...), zstdLayer(t, impliedEntries())},
		[]v1.Layer{described, implied},
		[]v1.Layer{leaving},
		[]v1.Layer{late, implied, leaving, described},
	)

	for name, binary := range containerds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh := sh.In(t).Set("IMGPREP_ALIAS_SANDBOX", "true").Set("IMGPREP_STATE_DIR", lab.Dir(t))

			own := startWithOverlay(sh, binary)
			sh.Do(0, "ctr images import bundle.tar")
			want := snapshotFiles(sh, chainIDs)

			c := startWithOverlay(sh, binary)
			loadWithLateLayer(sh, c, late, chainIDs[len(chainIDs)-1])
			sh.Do(0, "ctr snapshots ls").Omits("Active")
			requireSameLines(t, snapshotFiles(sh, chainIDs), want)
			requireSameLines(t, describeTree(t, outside), untouched)

			if !unpackedAny(t, own) || unpackedAny(t, c) {
				t.Error("the comparison is not of imgprep's unpacking with containerd's")
			}
		})
	}
}

func unpackedAny(t *testing.T, c *lab.Containerd) bool {
	return strings.Contains(lab.Read(t, c.Log), unpackedByDaemon)
}

func TestLayersThatContainerdRefusesAreRefused(t *testing.T) {
	t.Parallel()

	outside := lab.Dir(t)
	canary := lab.Write(t, filepath.Join(outside, "canary"), "alive")
	untouched := describeTree(t, outside)

	for name, target := range map[string]string{"to a lower layer": "etc/kept", "to the outside": canary} {
		t.Run("a hard link "+name, func(t *testing.T) {
			upper := paddedLayer(t, []tar.Header{tarLink(tar.TypeLink, "hard", target)})
			sh, chainIDs := packStacks(t, []v1.Layer{lab.LayerOf(t, bottomEntries("bottom", outside)...), upper})
			startWithOverlay(sh, lab.Containerd1)

			if load := sh.Run("imgprep", "load"); load.Code == 0 {
				t.Fatal(load)
			}
			sh.Do(0, "ctr snapshots ls; ctr images ls").Omits(chainIDs[1].String(), "lab/stack")
			sh.Do(1, "ctr images import bundle.tar")
			requireSameLines(t, describeTree(t, outside), untouched)
		})
	}
}

// forward serves a socket that leads to another.
func forward(t *testing.T, to string) string {
	socket := filepath.Join(lab.Dir(t), "forwarded.sock")
	listener, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	lab.Check(t, err)
	t.Cleanup(func() { _ = listener.Close() })

	relay := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		_ = to.Close()
	}
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			daemon, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: to})
			if err != nil {
				_ = client.Close()
				return
			}
			go relay(client, daemon)
			go relay(daemon, client)
		}
	}()
	return socket
}

func TestContainerdUnpacksWhereLoadCannotBeSure(t *testing.T) {
	t.Parallel()
	sh, _ := packed(t, small)

	for name, command := range map[string]func(*testing.T, *lab.Containerd) string{
		"a forwarded socket": func(t *testing.T, c *lab.Containerd) string {
			return "imgprep load --socket " + forward(t, c.Socket)
		},
		"fewer capabilities": func(*testing.T, *lab.Containerd) string {
			return "setpriv --bounding-set -fsetid --inh-caps -fsetid imgprep load"
		},
		"a read-only store": func(_ *testing.T, c *lab.Containerd) string {
			return fmt.Sprintf("unshare --mount sh -ec 'mount --bind -o ro %s %[1]s; imgprep load'", c.Root)
		},
	} {
		t.Run(name, func(t *testing.T) {
			sh := sh.In(t)
			c := startWithOverlay(sh, lab.Containerd1)

			sh.Do(0, "%s && imgprep check --bundle bundle.tar", command(t, c))
			if !unpackedAny(t, c) {
				t.Error("containerd unpacked no layer")
			}
		})
	}
}
