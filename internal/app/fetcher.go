package app

import (
	"cmp"
	"context"
	"os"
	"slices"
	"sync"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/carry"
	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/kube/kubeadmbin"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/lock/locker"
	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/source"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// fetcher is one command's way to content. It opens the cache, the network and each source only when that is needed.
type fetcher struct {
	*source.Set
	app     *App
	options PlanOptions
	client  *registry.Client
	// mu guards what a plan opens, since it downloads side by side.
	mu sync.Mutex
}

// addFetcher gives the options one, which the caller closes.
func (a *App) addFetcher(o *PlanOptions) *fetcher {
	o.fetcher = &fetcher{app: a, options: *o}
	o.fetcher.Set = &source.Set{Files: a.Files, ScratchDir: o.fetcher.scratchDir}
	return o.fetcher
}

func (f *fetcher) close() {
	f.Close()
	if f.client != nil {
		f.client.Close()
		_ = f.client.Cache.Close() // It holds only a lock, which ends with the process.
	}
}

func (f *fetcher) scratchDir() (string, error) {
	dir, err := cacheDir(f.options.Registry.CacheDir)
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o700)
}

// OpenCache implements plan.Fetcher.
func (f *fetcher) OpenCache(ctx context.Context) (*cache.Cache, error) {
	return openCache(ctx, f.options.Registry.CacheDir)
}

// connect makes the client, with the project's mirrors unless flags give others.
func (f *fetcher) connect(ctx context.Context, settings project.Settings) error {
	if f.client != nil {
		return nil
	}

	o := f.options.Registry
	if len(o.Mirrors) == 0 {
		o.Mirrors = settings.Mirror
	} else if len(settings.Mirror) > 0 {
		f.app.Console.Note("--mirror replaces the mirror of the project file, and does not add to it")
	}

	blobs, err := f.OpenCache(ctx)
	if err != nil {
		return err
	}
	if f.client, err = f.app.newClient(o, blobs); err != nil {
		_ = blobs.Close()
	}
	return err
}

func (f *fetcher) request(ctx context.Context, in *plan.Inputs) (source.Request, error) {
	given := slices.Concat(f.options.Flags.Source, f.options.Flags.ImagesFrom)
	mayLack := func(value string) bool {
		isAbsent := value == input.StdinPath || (!project.IsStore(value) && !bundle.Exists(value))
		return isAbsent && in.Origin == plan.FromLock && !slices.Contains(given, value)
	}

	err := f.connect(ctx, in.Settings)
	return source.Request{Settings: in.Settings, Registry: f.client, MayLack: mayLack}, err
}

// Chart implements plan.Fetcher.
func (f *fetcher) Chart(ctx context.Context, in *plan.Inputs, want chart.Origin, offline bool) ([]byte, error) {
	charts, err := f.chartsOf(ctx, in)
	if err != nil {
		return nil, err
	}
	return charts.Fetch(ctx, want, offline)
}

func (f *fetcher) chartsOf(ctx context.Context, in *plan.Inputs) (*chart.Fetcher, error) {
	f.mu.Lock()
	defer f.mu.Unlock()

	request, err := f.request(ctx, in)
	if err != nil {
		return nil, err
	}
	return f.Charts(ctx, request)
}

// Content implements plan.Fetcher.
func (f *fetcher) Content(ctx context.Context, in *plan.Inputs) (oci.Source, *registry.Client, error) {
	f.mu.Lock()
	defer f.mu.Unlock()

	request, err := f.request(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	chain, err := f.Chain(ctx, request, nil)
	return chain, f.client, err
}

// lockerOf reads the entries of a lock or a draft from the sources of a request.
func (f *fetcher) lockerOf(ctx context.Context, in *plan.Inputs, l *lock.Lock) (locker.Locker, error) {
	request, err := f.request(ctx, in)
	if err != nil {
		return locker.Locker{}, err
	}

	chain, err := f.Chain(ctx, request, l.Entries())
	return locker.Locker{Source: chain, Jobs: f.client.Jobs, Warn: f.app.Console.Warn}, err
}

// filesOf returns the files that a request wants carried, of which none is read yet.
func (f *fetcher) filesOf(ctx context.Context, result *plan.Result) (*carry.Request, error) {
	if err := f.connect(ctx, result.Settings); err != nil {
		return nil, err
	}

	programs := f.client.Mirrored(cmp.Or(f.options.KubeadmURL, kubeadmbin.ReleaseURL))
	set := carry.Set{Downloader: f.client, ProgramsURL: programs}
	return &carry.Request{Set: set, Plan: result, Note: f.app.Console.Note, Warn: f.app.Console.Warn}, nil
}

// storesOf returns the sources of a request that are on this host.
func (f *fetcher) storesOf(ctx context.Context, in *plan.Inputs) (*source.Chain, error) {
	request, err := f.request(ctx, in)
	if err != nil {
		return nil, err
	}
	return f.Local(ctx, request)
}
