package plan

// This file has kustomizations built, and locks their charts.

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/intake"
	"github.com/imgprep/imgprep/internal/plan/kustomization"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

func (r *manifestReader) readKustomization(ctx context.Context, root, dir string) error {
	tree := kustomization.Read(dir)
	charts := r.chartsOf(dir, tree)

	build, err := r.helm(ctx).Kustomization(ctx, dir, tree, r.keptReleases(charts))
	if errors.Is(err, render.ErrNoTool) && !r.isBareLock() {
		what := "this kustomization is read as plain files, since " + err.Error()
		r.scan.AddDoubt(yamldoc.Pos{File: dir}, what, "install one of the two")
		return r.readUnbuilt(root, dir)
	}
	if err != nil {
		return err
	}

	r.markRead(tree.Files...)
	for i, release := range build.Charts {
		r.markRead(tree.Charts[i].Dir())
		charts[i].Version, charts[i].Digest = release.Version, release.Digest
		if !r.isUnknownToOlderLock(charts[i]) {
			r.charts = append(r.charts, charts[i])
		}
	}
	return errors.Join(r.keepBuild(root, dir, tree, build), build.AddTo(&r.scan))
}

// readUnbuilt has no other doubt than that about the whole kustomization.
func (r *manifestReader) readUnbuilt(root, dir string) error {
	files, _, err := intake.Files(dir)
	for _, file := range files {
		if err == nil {
			err = r.readFile(root, file)
		}
	}
	return err
}

// chartsOf returns a kustomization's charts under their names in the lock.
func (r *manifestReader) chartsOf(dir string, tree *kustomization.Tree) []lock.Chart {
	var charts []lock.Chart
	for _, chart := range tree.Charts {
		requested := render.AsRequested(chart)
		if below, err := filepath.Rel(input.RealPath(dir), requested.Chart); err == nil && !requested.IsRemote() {
			requested.Chart = filepath.Join(dir, below) // The same in every checkout.
		}
		charts = append(charts, lock.Chart{Chart: r.lockedName(requested)})
	}
	return charts
}

// keptReleases returns the lock's release of each chart. Charts of one name are matched in their order.
func (r *manifestReader) keptReleases(charts []lock.Chart) []render.Kept {
	kept := make([]render.Kept, len(charts))
	if r.Lock == nil || r.options.Purpose == ReplaceLock {
		return kept
	}

	for i, chart := range charts {
		earlier := len(chartsNamed(chart.Chart, slices.Concat(r.charts, charts[:i])))
		if locked := chartsNamed(chart.Chart, r.Lock.Charts); earlier < len(locked) {
			kept[i] = render.Kept{Version: locked[earlier].Version, Digest: locked[earlier].Digest}
		}
	}
	return kept
}

func chartsNamed(name string, charts []lock.Chart) []lock.Chart {
	return slices.DeleteFunc(slices.Clone(charts), func(chart lock.Chart) bool {
		return chart.Chart != name || isFound(chart)
	})
}

// isUnknownToOlderLock keeps a lock in use that was written when a kustomization's charts were not locked. Such a
// lock has no digest of its inputs. Its images are still compared.
func (r *manifestReader) isUnknownToOlderLock(chart lock.Chart) bool {
	isOlder := r.Lock != nil && r.Lock.Inputs == "" && len(chartsNamed(chart.Chart, r.Lock.Charts)) == 0
	return isOlder && r.onlyReadsLock() && !r.HasFlags()
}
