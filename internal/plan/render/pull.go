package render

// This file downloads charts, and takes their digests.

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Kept is the release of a remote chart that a lock holds. The zero Kept is none.
type Kept struct {
	Version, Digest string
}

// archive returns a remote chart, at the release to keep if there is one.
func (h Helm) archive(ctx context.Context, wanted project.Chart, keep Kept) ([]byte, error) {
	origin := wanted.Origin()
	origin.Version, origin.Digest = cmp.Or(keep.Version, origin.Version), keep.Digest
	return h.Fetch(ctx, origin)
}

// PullByPlugin has helm download a chart, from an address that only one of its plugins knows.
func PullByPlugin(ctx context.Context, from chart.Origin) ([]byte, error) {
	archive, err := archiveOf(ctx, "pull", "--repo="+from.Repo, "--version="+from.Version, "--", from.Chart)
	if err != nil {
		return nil, hint.Wrap(err).Hint("check its name, repo and version, and that helm has a plugin for its scheme")
	}
	return archive, nil
}

// checkVersion refuses a chart that is not the release asked for. helm ignores --version for a path or a URL.
func checkVersion(chart project.Chart, found string) error {
	if chart.Version == "" || chart.Version == found {
		return nil
	}

	wanted, errWanted := semver.NewConstraint(chart.Version)
	version, errFound := semver.NewVersion(found)
	if errWanted == nil && errFound == nil && wanted.Check(version) {
		return nil
	}
	return hint.Errorf("its version is %s, not %s", found, chart.Version).Hint("correct version, or leave it out")
}

// ownOutputs lie in a chart's directory if imgprep is run there. With them, its digest would never stay the same.
var ownOutputs = []string{"imgprep.lock", "bundle.tar"}

// DigestOf hashes an archive, or for a directory the lines that sha256sum would print for its files. Hidden
// files are left out, and CRLF counts as LF, since a checkout may change it.
func DigestOf(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if !info.IsDir() {
		file, err := input.ReadFile(path, input.MaxInput)
		return oci.Sum(file.Data).String(), err
	}

	var sums []byte
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		isHidden := name != "." && strings.HasPrefix(filepath.Base(name), ".")
		switch {
		case err != nil:
			return err
		case isHidden && entry.IsDir():
			return fs.SkipDir
		case isHidden || slices.Contains(ownOutputs, name) || !input.IsRegular(filepath.Join(path, name)):
			return nil
		}

		file, err := input.ReadFile(filepath.Join(path, name), input.MaxInput)
		sum := oci.Sum(bytes.ReplaceAll(file.Data, []byte("\r\n"), []byte("\n")))
		sums = fmt.Appendf(sums, "%s  %s\n", sum.Hex, name)
		return err
	})
	return oci.Sum(sums).String(), err
}
