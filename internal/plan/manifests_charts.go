package plan

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/gitops"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/parallel"
)

// This file has charts rendered, and reads the result.

// renderedChart is a chart of the request with its downloads, none of which is noted yet.
type renderedChart struct {
	request      project.Chart
	result       *render.Chart
	own          []lock.Artifact
	dependencies []gitops.Download
}

// readCharts renders the entries of charts side by side, and notes them in their order.
func (r *manifestReader) readCharts(ctx context.Context) error {
	var charts []renderedChart
	for _, chart := range r.Settings.Charts {
		if !r.skips(chart.Paths()...) {
			charts = append(charts, renderedChart{request: chart})
		}
	}
	if len(charts) == 0 {
		return nil
	}

	helm := r.helm(ctx)
	atOnce := min(runtime.GOMAXPROCS(0), maxHelms)
	errs := parallel.Each(ctx, len(charts), atOnce, func(i int) error { return r.renderChart(ctx, helm, &charts[i]) })
	for i, chart := range charts {
		if errs[i] != nil {
			return errs[i]
		}
		if err := r.noteChart(ctx, chart.request.Chart, chart); err != nil {
			return err
		}
	}
	return nil
}

// maxHelms bounds the memory that the runs of helm take.
const maxHelms = 8

func (r *manifestReader) readChart(ctx context.Context, root string, request project.Chart) error {
	if r.skips(request.Paths()...) {
		return nil
	}

	chart := renderedChart{request: request}
	if err := r.renderChart(ctx, r.helm(ctx), &chart); err != nil {
		return err
	}
	return r.noteChart(ctx, root, chart)
}

// renderChart changes only its chart.
func (r *manifestReader) renderChart(ctx context.Context, helm render.Helm, into *renderedChart) (err error) {
	helm.Fetch = func(ctx context.Context, want chart.Origin) ([]byte, error) {
		archive, artifact, err := r.downloadChart(ctx, want)
		into.own = append(into.own, artifact)
		return archive, err
	}
	helm.FetchFound = func(ctx context.Context, want chart.Origin) ([]byte, error) {
		archive, got, err := r.fetchFound(ctx, want)
		into.dependencies = append(into.dependencies, got)
		return archive, err
	}

	into.result, err = helm.Render(ctx, into.request, r.keptRelease(into.request, r.lockedName(into.request)))
	return err
}

func (r *manifestReader) noteChart(ctx context.Context, root string, chart renderedChart) error {
	r.downloaded = append(r.downloaded, chart.own...)
	for _, got := range chart.dependencies {
		r.keepDownload(got)
	}
	r.lockChart(chart.request, chart.result)
	return r.addChart(ctx, root, chart.request, chart.result)
}

func (r *manifestReader) lockChart(chart project.Chart, result *render.Chart) {
	r.charts = append(r.charts, lock.Chart{Chart: r.lockedName(chart), Version: result.Version, Digest: result.Digest})
}

// addChart reads what was rendered, and keeps what that came from.
func (r *manifestReader) addChart(ctx context.Context, root string, chart project.Chart, result *render.Chart) error {
	r.markRead(chart.Chart)
	if err := r.keepChart(ctx, root, chart, result); err != nil {
		return err
	}
	r.noteUpgrade(result)
	before := len(r.scan.Uses)
	if err := result.AddTo(&r.scan); err != nil {
		return err
	}
	// A chart with no namespace is rendered for default, and may be installed anywhere.
	for i := before; i < len(r.scan.Uses) && chart.Namespace == ""; i++ {
		if use := &r.scan.Uses[i]; use.Namespace == "default" {
			use.Namespace = ""
		}
	}
	return nil
}

func (r *manifestReader) helm(ctx context.Context) render.Helm {
	return render.Helm{
		Versions: r.kubernetesVersions(ctx), Fetch: r.fetchChart, FetchFound: r.fetchAndKeepFound,
		OpenCache: r.options.Fetcher.OpenCache,
	}
}

// noteUpgrade says what the doubt leaves out: helm's message differs between hosts, and may quote a value.
func (r *manifestReader) noteUpgrade(chart *render.Chart) {
	if chart.UpgradeErr != nil {
		r.options.Note("the upgrade of the chart %s cannot be rendered: %v", chart.Name, chart.UpgradeErr)
	}
}

// lockedName is what the lock calls a chart.
func (r *manifestReader) lockedName(chart project.Chart) string {
	if chart.IsRemote() {
		return chart.Origin().WithoutCredentials().Address()
	}

	stored := project.Settings{Charts: []project.Chart{chart}}.ForDir(filepath.Dir(r.LockPath))
	return stored.Charts[0].Chart
}

// keptRelease is the lock's release of a chart, as long as the request asks for the same version or range.
func (r *manifestReader) keptRelease(chart project.Chart, name string) render.Kept {
	if r.Lock == nil || r.options.Purpose == ReplaceLock {
		return render.Kept{}
	}

	// The lock lists the entries of charts last, in their order.
	requested := r.Lock.Request.Charts
	locked := slices.DeleteFunc(slices.Clone(r.Lock.Charts), isFound)
	locked = locked[max(len(locked)-len(requested), 0):]
	for i, kept := range locked {
		if kept.Chart == name && requested[i].Version == chart.Version {
			return render.Kept{Version: kept.Version, Digest: kept.Digest}
		}
	}
	return render.Kept{}
}
