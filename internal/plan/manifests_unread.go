package plan

// This file doubts the files that no part of the request has read.

import (
	"context"
	"maps"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/intake"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// doubtedFile was left unread below root.
type doubtedFile struct {
	intake.Source
	root string
}

// markRead takes a chart or a kustomization by its directory.
func (r *manifestReader) markRead(paths ...string) {
	for _, path := range paths {
		r.isRead[input.RealPath(path)] = true
	}
}

// doubtUnreadFiles passes over a file that the request reads in another way, and one whose images it has anyway.
func (r *manifestReader) doubtUnreadFiles(ctx context.Context) {
	if len(r.doubted) == 0 {
		return
	}

	others := r.Settings
	others.Manifests = nil
	patches, _ := r.patches() // Whatever reads the config reports its faults.
	r.markRead(slices.Concat(others.ImagePaths(), []string{r.projectPath, r.LockPath})...)
	r.markRead(slices.Concat(slices.Collect(maps.Values(patches))...)...)

	found := namesOf(slices.Concat(r.scan.Uses, r.scan.Cover))
	isFound := func(name string) bool {
		_, isFound := slices.BinarySearch(found, name)
		return isFound
	}

	for _, file := range r.doubted {
		if r.hasRead(file.Path) {
			continue
		}

		isAboutNames := len(file.Images) > 0
		if file.Chart != "" {
			file.Images, isAboutNames = r.imagesWithValues(ctx, file.Source)
		}
		if file.Images = slices.DeleteFunc(file.Images, isFound); !isAboutNames || len(file.Images) > 0 {
			r.scan.Doubts = append(r.scan.Doubts, file.Doubt(file.root))
		}
	}
}

// imagesWithValues renders a chart with values that lie in it. isWhole is false if its images may be more than these.
func (r *manifestReader) imagesWithValues(ctx context.Context, values intake.Source) (names []string, isWhole bool) {
	request := project.Chart{Chart: values.Chart, Values: []string{values.Path}}
	chart, err := r.helm(ctx).Render(ctx, request, render.Kept{})
	if err != nil {
		return nil, false
	}

	var scan addon.Scan
	if chart.AddTo(&scan) != nil {
		return nil, false
	}
	scan.Conclude()
	if len(scan.Doubts) > 0 {
		return nil, false
	}
	return namesOf(slices.Concat(scan.Uses, scan.Cover)), true
}

func (r *manifestReader) hasRead(path string) bool {
	if filepath.Base(path) == "Chart.yaml" {
		path = filepath.Dir(path)
	}
	return r.isRead[input.RealPath(path)]
}
