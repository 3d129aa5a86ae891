package plan

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/gitops"
	"github.com/imgprep/imgprep/internal/plan/intake"
	"github.com/imgprep/imgprep/internal/plan/kustomization"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// This file has the objects of Flux and Argo CD followed.

// part is one source of the request, read by itself. It counts unless such an object leads to it.
type part struct {
	gitops.Seed
	err error

	charts     []lock.Chart
	downloaded []lock.Artifact
	sources    []Source
	doubted    []doubtedFile
}

// readPart sets aside all that read adds. An error waits too, since the source may need a controller's values.
func (r *manifestReader) readPart(root string, source intake.Source, read func() error) *part {
	p := &part{Seed: gitops.Seed{Root: root, Path: source.Path, Mark: input.RealPath(source.Path)}}
	if source.Form == intake.Kustomization {
		p.Mark = input.RealPath(kustomization.FileIn(source.Path))
	}

	charts := len(r.charts) // The earlier ones tell which locked release the next of their name has.
	p.err = read()
	p.Scan, p.charts, p.downloaded, p.sources, p.doubted = r.scan, r.charts[charts:], r.downloaded, r.sources, r.doubted
	r.scan, r.downloaded, r.sources, r.doubted = addon.Scan{}, nil, nil, nil
	r.charts = slices.DeleteFunc(slices.Clone(r.charts), isFound) // Each part notes its own, as this one may not count.

	r.parts = append(r.parts, p)
	return p
}

func (p *part) isEmpty() bool {
	return p.Scan.Objects+len(p.Scan.Doubts)+len(p.doubted) == 0 && p.err == nil
}

// follow joins the parts, and what they lead to.
func (r *manifestReader) follow(ctx context.Context) error {
	var seeds []*gitops.Seed
	options := gitops.Options{Checkouts: r.Settings.Checkout, ProjectDir: filepath.Dir(r.projectPath)}
	for _, p := range r.parts {
		if seeds = append(seeds, &p.Seed); len(p.Scan.Installers) > 0 {
			options.Helm = r.helm(ctx)
		}
	}
	accepted, _ := ref.ParsePatterns(r.Settings.Accept) // The plan reports a malformed one.
	options.Fetcher, options.Accepts = foundFetcher{r.Inputs}, accepted.Match
	options.HasLock = r.Lock != nil && (len(r.Lock.Followed) > 0 || slices.ContainsFunc(r.Lock.Charts, isFound))

	found, err := gitops.Follow(ctx, seeds, options)
	if err != nil {
		return err
	}
	if err := r.joinParts(); err != nil {
		return err
	}

	r.scan = found.Scan
	r.markRead(found.Read...)
	for _, got := range found.Downloads {
		r.keepDownload(got)
	}
	for _, note := range found.Notes {
		r.options.Note("%s", note)
	}
	r.keepFollowed(found)
	return nil
}

func (r *manifestReader) joinParts() error {
	r.charts = nil
	for _, p := range r.parts {
		if p.IsSuperseded {
			continue
		}
		if p.err != nil {
			return p.err
		}
		isNoted := func(chart lock.Chart) bool { return isFound(chart) && slices.Contains(r.charts, chart) }
		r.charts = append(r.charts, slices.DeleteFunc(p.charts, isNoted)...)
		r.downloaded = append(r.downloaded, p.downloaded...)
		r.doubted = append(r.doubted, p.doubted...)
		for _, source := range p.sources {
			r.addSource(source)
		}
	}
	return nil
}

// keepFollowed notes the places for the lock's digest, and the files for a bundle that carries its inputs.
func (r *manifestReader) keepFollowed(found *gitops.Result) {
	r.followed = found.Places
	for _, place := range found.Places {
		if !r.Settings.CarryInputs {
			return
		}
		_ = filepath.WalkDir(place, func(path string, entry fs.DirEntry, err error) error { // It need not be there.
			if err == nil && entry.Type().IsRegular() && r.isFollowedFile(found.Read, place, path) {
				r.keepSource(place, Source{Path: path})
			}
			return nil
		})
	}
}

// isFollowedFile is also true for a file of a chart that was read.
func (r *manifestReader) isFollowedFile(read []string, place, path string) bool {
	for at := path; len(at) >= len(place); at = filepath.Dir(at) {
		_, isRead := slices.BinarySearch(read, at)
		if isRead && (at == path || input.Exists(filepath.Join(at, "Chart.yaml"))) {
			return !input.SameFile(path, r.LockPath) && !strings.Contains(filepath.ToSlash(path), "/.git/")
		}
	}
	return false
}

// storedPlaces returns the followed places as the lock has them.
func (in *Inputs) storedPlaces() (places []string) {
	dir := input.RealPath(filepath.Dir(in.LockPath))
	for _, place := range in.followed {
		place, _ = filepath.Rel(dir, place) // Both are absolute.
		places = append(places, filepath.ToSlash(place))
	}
	return places
}
