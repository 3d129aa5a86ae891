// Package gitops follows what Flux and Argo CD would install: from the objects that the user gives, through the
// checkout's directories and the charts, to the objects that have pods.
//
// An install is one Kustomization, HelmRelease, Application or ApplicationSet. It may need an object, such as a
// ConfigMap, that another install makes. So the installs are run in rounds, and one is run again if the answer to
// something that it looked up has changed. Their order never matters.
package gitops

import (
	"context"
	"os"
	"runtime"
	"slices"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/plan/render"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/parallel"
	"github.com/imgprep/imgprep/internal/sys/set"
)

const (
	// maxDepth is how many installs may lead from one to the next, and maxInstalls how many there may be.
	maxDepth    = 32
	maxInstalls = 10_000
	maxRounds   = 4 * maxDepth
)

// Fetcher downloads, and keeps a range at its locked release. It is called side by side.
type Fetcher interface {
	Chart(ctx context.Context, want chart.Origin) ([]byte, Download, error)
	Source(ctx context.Context, want Source) (Layer, Download, error)
	File(ctx context.Context, address string) ([]byte, error)
}

// Download is a chart or an OCI source, as a lock has it in its two lists.
type Download struct {
	Locked   lock.Chart
	Artifact lock.Artifact
}

// Options are those of Follow.
type Options struct {
	// Helm gets its charts from Fetcher.
	Helm    render.Helm
	Fetcher Fetcher
	// Checkouts has items of the form REPO=DIR.
	Checkouts  []string
	ProjectDir string
	// HasLock: there is one for which these objects were followed.
	HasLock bool
	// Accepts reports whether the request accepts the doubts about a KIND/NAME.
	Accepts func(subject string) bool
}

// Result is all that the installs give.
type Result struct {
	// Scan has the objects of the seeds that are not superseded too.
	Scan      addon.Scan
	Downloads []Download
	// Read has the files and the charts' directories that were read. Places has the entries at the top of each
	// checkout that were looked at. Neither has links.
	Read, Places []string
	// Notes have the causes of the doubts, which differ between hosts and so stay out of the lock.
	Notes []string
}

// install is an object that has a controller apply other objects.
type install struct {
	*object
	// outcome is nil until it has been run.
	outcome *outcome
}

// installKey is the same for all copies of an object that one seed leads to.
type installKey struct {
	seed *Seed
	id   objectID
	spec string
}

type follower struct {
	Options
	seeds     []*Seed
	installs  map[installKey]*install
	checkouts *checkouts
	scratch   *scratch
}

// Follow runs all installs that the seeds lead to. What cannot be followed is a doubt. A cycle, a path that leaves
// its checkout and a limit are errors.
func Follow(ctx context.Context, seeds []*Seed, o Options) (*Result, error) {
	f := &follower{Options: o, seeds: seeds, installs: map[installKey]*install{}, scratch: &scratch{}}
	defer func() { _ = os.RemoveAll(f.scratch.dir) }()

	for _, seed := range seeds {
		seed.isNamedFile = seed.Root == seed.Path && !input.IsDir(seed.Path)
		seed.roots, seed.referenced = f.installsOf(seed, &seed.Scan), objectsOf(seed, seed.Scan.Referenced)
	}
	var err error
	if f.checkouts, err = newCheckouts(o, seeds); err != nil {
		return nil, err
	}

	for range maxRounds {
		live, err := f.live()
		if err != nil {
			return nil, err
		}
		known := newIndex(seeds, live)
		due := dueAmong(live, known)
		if len(due) == 0 {
			return f.conclude(live)
		}
		if err := f.run(ctx, due, known); err != nil {
			return nil, err
		}
	}
	return nil, hint.Errorf("what Flux or Argo CD would install still changes after %d rounds", maxRounds).
		Hint("look for a Kustomization that changes the ConfigMap from which it takes its variables")
}

// installsOf takes the installers out of a scan.
func (f *follower) installsOf(seed *Seed, scan *addon.Scan) []*install {
	var found []*install
	for _, o := range objectsOf(seed, scan.Installers) {
		key := installKey{seed, o.objectID, string(o.spec)}
		if f.installs[key] == nil {
			f.installs[key] = &install{object: o}
		}
		found = append(found, f.installs[key])
	}
	scan.Installers = nil
	return found
}

// dueAmong lets the installs that only download and render a chart wait for the others, which may still change or
// supersede them.
func dueAmong(live []*install, known index) []*install {
	due := slices.DeleteFunc(slices.Clone(live), func(i *install) bool {
		return i.outcome != nil && known.stillAnswers(i.outcome.asked)
	})
	if first := slices.DeleteFunc(slices.Clone(due), (*install).isRelease); len(first) > 0 {
		return first
	}
	return due
}

func (i *install) isRelease() bool {
	return i.kind == helmRelease || i.node.Get("spec", "source", "chart").Exists()
}

func (f *follower) run(ctx context.Context, due []*install, known index) error {
	const fewestAtOnce = 4 // A job also waits for downloads.

	parallel.Each(ctx, len(due), max(runtime.NumCPU(), fewestAtOnce), func(i int) error {
		j := &job{follower: f, object: due[i].object, known: known, outcome: &outcome{}}
		j.run(ctx)
		due[i].outcome = j.outcome
		return nil
	})
	if err := ctx.Err(); err != nil {
		return err
	}

	for _, i := range due {
		i.outcome.children = f.installsOf(i.seed, &i.outcome.scan)
		i.outcome.referenced = objectsOf(i.seed, i.outcome.scan.Referenced)
	}
	return nil
}

func (f *follower) conclude(live []*install) (*Result, error) {
	if err := f.refuseCycles(live); err != nil {
		return nil, err
	}

	result := &Result{}
	for _, seed := range f.seeds {
		if !seed.IsSuperseded {
			result.Scan.Merge(seed.Scan)
		}
	}
	for _, i := range live {
		if i.outcome.err != nil {
			return nil, i.outcome.err
		}
		result.Scan.Merge(i.outcome.scan)
		result.Downloads = append(result.Downloads, i.outcome.downloads...)
		result.Read = append(result.Read, i.outcome.read...)
		result.Places = append(result.Places, i.outcome.places...)
		result.Notes = set.Add(result.Notes, i.outcome.notes...)
	}

	result.Scan.Doubts = append(result.Scan.Doubts, f.doubtsOf(live)...)
	result.Scan.Referenced = nil
	result.Read, result.Places = set.Sorted(result.Read), set.Sorted(result.Places)
	return result, nil
}
