package plan

// This file has a helmfile's releases rendered.

import (
	"context"
	"strings"

	"github.com/imgprep/imgprep/internal/plan/helmfile"
	"github.com/imgprep/imgprep/internal/plan/intake"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

func (r *manifestReader) readHelmfile(ctx context.Context, root, path string) error {
	file := helmfile.Read(path)
	r.markRead(path)
	r.keepSource(root, Source{Path: path})
	if len(file.Unfollowed) > 0 {
		why := "this helmfile uses features that imgprep cannot read: " + strings.Join(file.Unfollowed, ", ")
		r.scan.Doubts = append(r.scan.Doubts, intake.Source{Path: path, Why: why, Fix: helmfile.TemplateIt}.Doubt(root))
	}

	for _, release := range file.Releases {
		name, why := release.Chart.Release, ""
		if err := r.readRelease(ctx, root, release); err != nil {
			// helm's message differs between hosts, and may quote a value, so the lock does not get it.
			r.options.Note("the release %s cannot be rendered: %v", name, err)
			why = "cannot be rendered"
		}
		if len(release.Unfollowed) > 0 {
			why = "uses features that imgprep cannot read: " + strings.Join(release.Unfollowed, ", ")
		}
		if why != "" {
			r.scan.AddDoubtAbout("Release/"+name, yamldoc.Pos{File: path},
				"the release "+name+" "+why, helmfile.TemplateIt)
		}
	}
	return ctx.Err()
}

func (r *manifestReader) readRelease(ctx context.Context, root string, release helmfile.Release) error {
	chart := release.Chart
	r.markRead(release.Files...)
	for _, path := range release.Files {
		if input.IsRegular(path) {
			r.keepSource(root, Source{Path: path})
		}
	}
	if chart.Chart == "" {
		return nil
	}

	helm := r.helm(ctx)
	helm.Fetch = helm.FetchFound
	result, err := helm.Render(ctx, chart, render.Kept{})
	if err != nil {
		return err
	}

	if !chart.IsRemote() {
		r.lockChart(chart, result)
	}
	chart.InlineValues = nil // They are carried in their files.
	return r.addChart(ctx, root, chart, result)
}
