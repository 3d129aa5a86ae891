package overlay

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"strings"

	"github.com/containerd/containerd/v2/pkg/archive"
	"github.com/containerd/log"
	"github.com/sirupsen/logrus"
	"golang.org/x/sys/unix"
)

var errNeedsLower = errors.New("the layer may take a directory's owner and mode from the layers below")

// markWhiteouts writes a whiteout as overlayfs reads one.
var markWhiteouts = archive.WithConvertWhiteout(archive.OverlayConvertWhiteout)

// Apply unpacks the layer into an empty snapshot.
func (l Layer) Apply(ctx context.Context, s Snapshot) error {
	if len(s.Lower) == 0 { // A bottom layer has nothing to hide, so its whiteouts leave no mark.
		return l.apply(ctx, s.Dir)
	}
	return l.apply(ctx, s.Dir, markWhiteouts, archive.WithParents(s.Lower))
}

// Stage unpacks an upper layer into an empty directory, before the layers below are there. It fails for a layer
// whose files could depend on those.
func (l Layer) Stage(ctx context.Context, dir string) error {
	described := describedDirs{"/": true}
	return l.apply(ctx, dir, markWhiteouts, archive.WithFilter(described.add))
}

func (l Layer) apply(ctx context.Context, dir string, options ...archive.ApplyOpt) error {
	// The library would print a warning for each attribute that it leaves out.
	silent := &logrus.Logger{Out: io.Discard, Level: logrus.PanicLevel}
	ctx = log.WithLogger(ctx, logrus.NewEntry(silent))

	return l.read(func(tar io.Reader) error {
		_, err := archive.Apply(ctx, dir, tar, options...)
		return err
	})
}

// describedDirs holds the directories that a layer's own entries have made so far. The library looks at the layers
// below only to make a directory that has no entry.
type describedDirs map[string]bool

// add refuses an entry that is not directly in one of the directories, or that replaces one of them.
func (d describedDirs) add(header *tar.Header) (accept bool, err error) {
	name := path.Clean("/" + header.Name)
	isDir := header.Typeflag == tar.TypeDir && !strings.HasPrefix(path.Base(name), ".wh.")
	if !d[path.Dir(name)] || (d[name] && !isDir) {
		return false, errNeedsLower
	}

	if isDir {
		d[name] = true
	}
	return true, nil
}

// Adopt moves a directory that Stage has filled into the place of an empty snapshot's, in one step.
func (s Snapshot) Adopt(staged string) error {
	// No entry of a layer describes its root, so that is to be as containerd made it.
	var root unix.Stat_t
	if err := unix.Lstat(s.Dir, &root); err != nil {
		return err
	}
	if err := os.Lchown(staged, int(root.Uid), int(root.Gid)); err != nil {
		return err
	}
	if err := unix.Chmod(staged, root.Mode&^unix.S_IFMT); err != nil {
		return err
	}
	return unix.Rename(staged, s.Dir) // os.Rename replaces no directory.
}
