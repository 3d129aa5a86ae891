package plan

import (
	"cmp"
	"context"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file downloads charts, and notes each one, so that it is locked and carried.

// download is a chart or an OCI source, as the lock has it in its two lists.
type download struct {
	locked   lock.Chart
	artifact lock.Artifact
}

// isFound is true for what an input names, and not the request.
func isFound(chart lock.Chart) bool { return chart.Wanted != "" }

func (in *Inputs) isOffline() bool { return in.isBareLock() && in.options.Purpose == JudgeByLock }

func (in *Inputs) downloadChart(ctx context.Context, want chart.Origin) ([]byte, lock.Artifact, error) {
	archive, err := in.options.Fetcher.Chart(ctx, in, want, in.isOffline())
	if err != nil {
		return nil, lock.Artifact{}, err
	}
	metadata, err := chart.Describe(archive)
	if err != nil {
		return nil, lock.Artifact{}, err
	}
	got := want.WithoutCredentials()
	got.Version, got.Digest = metadata.Version, oci.Sum(archive).String()
	name, err := got.Name(metadata)
	return archive, lock.Artifact{Name: name, Chart: &got}, err
}

// fetchChart is for a chart of the request.
func (in *Inputs) fetchChart(ctx context.Context, want chart.Origin) ([]byte, error) {
	archive, artifact, err := in.downloadChart(ctx, want)
	if err == nil {
		in.downloaded = append(in.downloaded, artifact)
	}
	return archive, err
}

// fetchFound is for a chart that an input names. It notes nothing, so it may be called side by side.
func (in *Inputs) fetchFound(ctx context.Context, want chart.Origin) ([]byte, download, error) {
	locked := in.keptFound(want.WithoutCredentials().Address(), want.Version)
	want.Version, want.Digest = cmp.Or(locked.Version, want.Version), locked.Digest
	archive, artifact, err := in.downloadChart(ctx, want)
	if err != nil {
		return nil, download{}, err
	}
	locked.Version, locked.Digest = artifact.Chart.Version, artifact.Chart.Digest
	return archive, download{locked, artifact}, nil
}

// keptFound has a version and a digest if the lock holds a release for that address and range.
func (in *Inputs) keptFound(address, version string) lock.Chart {
	found := lock.Chart{Chart: address, Wanted: cmp.Or(version, "*")}
	if in.Lock != nil && in.options.Purpose != ReplaceLock {
		for _, locked := range in.Lock.Charts {
			if locked.Chart == found.Chart && locked.Wanted == found.Wanted {
				return locked
			}
		}
	}
	return found
}

func (in *Inputs) fetchAndKeepFound(ctx context.Context, want chart.Origin) ([]byte, error) {
	archive, got, err := in.fetchFound(ctx, want)
	if err == nil {
		in.keepDownload(got)
	}
	return archive, err
}

func (in *Inputs) keepDownload(got download) {
	in.charts, in.downloaded = set.Add(in.charts, got.locked), append(in.downloaded, got.artifact)
}
