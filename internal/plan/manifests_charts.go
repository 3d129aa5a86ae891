package plan

import (
	"context"
	"path/filepath"
	"slices"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/plan/render"
)

// This file has charts rendered, and reads the result.

func (r *manifestReader) readChart(ctx context.Context, root string, chart project.Chart) error {
	if r.skips(chart.Paths()...) {
		return nil
	}
	result, err := r.helm(ctx).Render(ctx, chart, r.keptRelease(chart, r.lockedName(chart)))
	if err != nil {
		return err
	}
	r.lockChart(chart, result)
	return r.addChart(ctx, root, chart, result)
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
