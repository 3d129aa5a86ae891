package plan

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/gitops"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file downloads charts, and notes each one, so that it is locked and carried.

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
func (in *Inputs) fetchFound(ctx context.Context, want chart.Origin) ([]byte, gitops.Download, error) {
	locked := in.keptFound(want.WithoutCredentials().Address(), want.Version)
	want.Version, want.Digest = cmp.Or(locked.Version, want.Version), locked.Digest
	archive, artifact, err := in.downloadChart(ctx, want)
	if err != nil {
		return nil, gitops.Download{}, markIfLocked(err, locked)
	}
	locked.Version, locked.Digest = artifact.Chart.Version, artifact.Chart.Digest
	return archive, gitops.Download{Locked: locked, Artifact: artifact}, nil
}

func markIfLocked(err error, kept lock.Chart) error {
	if err == nil || kept.Digest == "" {
		return err
	}
	return fmt.Errorf("%w: %w", gitops.ErrLocked, err)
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

func (in *Inputs) keepDownload(got gitops.Download) {
	in.charts, in.downloaded = set.Add(in.charts, got.Locked), append(in.downloaded, got.Artifact)
}

// foundFetcher implements gitops.Fetcher.
type foundFetcher struct{ *Inputs }

func (f foundFetcher) Chart(ctx context.Context, want chart.Origin) ([]byte, gitops.Download, error) {
	return f.fetchFound(ctx, want)
}

func (f foundFetcher) Source(ctx context.Context, want gitops.Source) (gitops.Layer, gitops.Download, error) {
	content, client, err := f.options.Fetcher.Content(ctx, f.Inputs)
	if err != nil {
		return gitops.Layer{}, gitops.Download{}, err
	}
	if f.isOffline() {
		content = cachedOnly{client.Cache}
	}

	locked := f.keptFound("oci://"+want.Repo, want.Wanted())
	if locked.Version != "" && want.Digest == "" {
		want.Range, want.Tag = "", locked.Version
	}
	name, err := want.Name(func(name ref.Name) ([]string, error) { return f.tagsOf(ctx, client, name) })
	digest, errKept := v1.NewHash(locked.Digest)
	if err == nil && errKept != nil {
		digest, err = content.Resolve(ctx, name)
	}
	if err != nil {
		return gitops.Layer{}, gitops.Download{}, err
	}

	layer, err := want.Read(ctx, content, name, digest)
	err = markIfLocked(err, locked)
	locked.Version, locked.Digest = cmp.Or(name.Tag, name.Digest), digest.String()
	return layer, gitops.Download{Locked: locked, Artifact: lock.Artifact{Name: name.String(), Digest: digest}}, err
}

func (f foundFetcher) tagsOf(ctx context.Context, client *registry.Client, name ref.Name) ([]string, error) {
	text, err := f.downloadOrRecall(client, "tags "+name.Repo, func() ([]byte, error) {
		tags, err := client.Tags(ctx, name)
		return []byte(strings.Join(tags, " ")), err
	})
	return strings.Fields(string(text)), err
}

func (f foundFetcher) File(ctx context.Context, address string) ([]byte, error) {
	_, client, err := f.options.Fetcher.Content(ctx, f.Inputs)
	if err != nil {
		return nil, err
	}
	request := "file " + chart.Origin{Chart: address}.WithoutCredentials().Chart
	return f.downloadOrRecall(client, request, func() ([]byte, error) {
		return client.Download(ctx, client.Mirrored(address), input.MaxInput)
	})
}

// downloadOrRecall returns, without a network, what the request last gave.
func (f foundFetcher) downloadOrRecall(
	client *registry.Client, request string, get func() ([]byte, error),
) ([]byte, error) {
	if client.Offline || f.isOffline() {
		digest, err := client.Cache.Tag(request)
		if err != nil {
			return nil, err
		}
		return client.Cache.Read(digest)
	}

	data, err := get()
	if err != nil {
		return nil, err
	}
	return data, cmp.Or(client.Cache.Write(data), client.Cache.SetTag(request, oci.Sum(data)))
}

// cachedOnly is a source that asks no registry.
type cachedOnly struct{ *cache.Cache }

func (c cachedOnly) Resolve(_ context.Context, name ref.Name) (v1.Hash, error) {
	return c.Tag(name.String())
}

func (c cachedOnly) Open(_ context.Context, _ ref.Name, blob v1.Descriptor) (io.ReadCloser, error) {
	data, err := c.Read(blob.Digest)
	return io.NopCloser(bytes.NewReader(data)), err
}
