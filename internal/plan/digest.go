package plan

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/helmfile"
	"github.com/imgprep/imgprep/internal/plan/intake"
	"github.com/imgprep/imgprep/internal/plan/kustomization"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// inlineMark comes between the digest of the files and that of the charts' inline values, if there are any.
const inlineMark = "+"

// digest hashes all that decides the images on this host, without helm. It is empty if some of that cannot be read.
func (in *Inputs) digest(ctx context.Context) string {
	patches, err := in.patches()
	paths := in.Settings.ImagePaths()
	for _, dir := range slices.Sorted(maps.Keys(patches)) {
		paths = append(paths, patches[dir]...)
	}

	sum := inputsSum{hash: sha256.New(), lock: in.LockPath, charts: in.charts, fetcher: in.options.Fetcher}
	if in.manifests == nil && in.Lock != nil {
		sum.charts = in.Lock.Charts
	}
	for _, path := range paths {
		add := sum.addPath
		if slices.Contains(in.Settings.ImagesFrom, path) {
			add = sum.addImageFile
		}
		if err != nil || !isPresent(path) || add(ctx, path) != nil {
			return ""
		}
	}
	if in.addFollowed(sum) != nil {
		return ""
	}

	digest := fmt.Sprintf("sha256:%x", sum.hash.Sum(nil))

	var inline []string
	for _, chart := range in.Settings.Charts {
		for _, values := range chart.InlineValues {
			inline = append(inline, chart.Chart, chart.Release, values)
		}
	}
	if len(inline) > 0 {
		sum.add(fmt.Appendf(nil, "%q", inline))
		digest += fmt.Sprintf("%s%x", inlineMark, sum.hash.Sum(nil))
	}
	return digest
}

type inputsSum struct {
	hash    hash.Hash
	fetcher Fetcher
	// lock is the one file that is left out, since it holds the digest.
	lock string
	// charts are those that were rendered, or else those of the lock.
	charts []lock.Chart
}

// add takes CRLF for LF, since git changes those.
func (s inputsSum) add(data []byte) {
	sum := sha256.Sum256(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	s.hash.Write(sum[:])
}

// errUnknowable is for an input whose content this host cannot tell without using it.
var errUnknowable = errors.New("the input has no digest")

func (s inputsSum) addFile(path string) error {
	if !input.IsRegular(path) { // A pipe can be read only once.
		return errUnknowable
	}

	file, err := input.ReadFile(path, input.MaxInput)
	s.add(file.Data)
	return err
}

// addImageFile takes an archive by its names and their digests.
func (s inputsSum) addImageFile(ctx context.Context, path string) error {
	file, err := s.fetcher.ImagesFrom(ctx, path)
	switch {
	case err != nil:
		return err
	case file.List != nil:
		return s.addFile(path)
	default:
		s.add(fmt.Append(nil, file.Named))
		return nil
	}
}

func (s inputsSum) addPath(ctx context.Context, path string) error {
	sources, err := intake.Sources(path)
	for _, source := range sources {
		switch {
		case err != nil || source.Form == intake.Irrelevant:
		case source.Form == intake.Plain:
			err = s.addFile(source.Path)
		case source.Form == intake.Chart:
			err = s.addChart(ctx, source.Path)
		case source.Form == intake.Helmfile:
			err = s.addHelmfile(ctx, source.Path)
		case source.Form == intake.Kustomization:
			err = s.addKustomization(ctx, source.Path)
		default: // It is a doubt, also if it cannot be read.
			s.add([]byte(source.Why))
			_ = s.addFile(source.Path)
		}
	}
	return err
}

// addKustomization takes the result of one without charts, which covers its remote bases too. Of one with charts it
// takes the files, in which the versions of the remote charts stand.
func (s inputsSum) addKustomization(ctx context.Context, dir string) error {
	tree := kustomization.Read(dir)
	if len(tree.Charts) == 0 {
		built, err := render.WithoutCharts(ctx, dir, tree)
		s.add(built)
		return err
	}
	if tree.HasRemote {
		return errUnknowable
	}

	var errs []error
	for _, path := range tree.Files {
		errs = append(errs, s.addFile(path))
	}
	for _, chart := range tree.Charts {
		if chart.Repo == "" || s.hasOtherCopy(chart) {
			errs = append(errs, s.addTree(chart.Dir()))
		}
	}
	return errors.Join(errs...)
}

// hasOtherCopy reports whether a remote chart lies in the tree, and is not the locked one. Only some checkouts have
// what kustomize downloads, so the locked one must not count.
func (s inputsSum) hasOtherCopy(chart kustomization.Chart) bool {
	digest, _ := render.DigestOf(chart.Dir()) // One that cannot be read is another.
	isLocked := slices.ContainsFunc(s.charts, func(locked lock.Chart) bool { return locked.Digest == digest })
	return input.Exists(chart.Dir()) && !isLocked
}

// addHelmfile takes its values files and its local charts too.
func (s inputsSum) addHelmfile(ctx context.Context, path string) error {
	err := s.addFile(path)
	for _, release := range helmfile.Read(path).Releases {
		s.add(fmt.Appendf(nil, "%q %q", release.Unfollowed, release.Chart.InlineValues))
		if chart := release.Chart; chart.Chart != "" && !chart.IsRemote() {
			err = errors.Join(err, s.addChart(ctx, chart.Chart))
		}
	}
	return err
}

// addChart takes a chart with its file:// dependencies. The lock itself has the remote ones.
func (s inputsSum) addChart(ctx context.Context, path string) error {
	dependencies, err := render.DependencyDirs(ctx, path)
	for _, dir := range append([]string{path}, dependencies...) {
		err = errors.Join(err, s.addTree(dir))
	}
	return err
}

// addTree takes all that helm may read, and so hidden files and linked directories too.
func (s inputsSum) addTree(path string) error {
	info, err := os.Stat(path)
	switch {
	case err != nil || input.SameFile(path, s.lock):
		return err
	case info.Mode().IsRegular():
		return s.addFile(path)
	}

	entries, err := os.ReadDir(path)
	for _, entry := range entries {
		if err == nil && entry.Name() != ".git" {
			s.add([]byte(entry.Name()))
			err = s.addTree(filepath.Join(path, entry.Name()))
		}
	}
	s.add(nil) // The directory ends here.
	return err
}
