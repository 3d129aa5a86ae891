package plan

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/image/archive"
	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// This file adds to a plan what comes with its content: the images of archives, and the artifacts.

// Fetcher reads the content that a request names.
type Fetcher interface {
	// ImagesFrom reads a path of --images-from. It may be called again, even for a pipe.
	ImagesFrom(ctx context.Context, path string) (*ImageFile, error)
	Chart(ctx context.Context, in *Inputs, want chart.Origin, offline bool) ([]byte, error)
	// Content returns this host's sources with the registries behind them, and the client of those.
	Content(ctx context.Context, in *Inputs) (oci.Source, *registry.Client, error)
	OpenCache(ctx context.Context) (*cache.Cache, error)
}

// ImageFile is a list of names, or else an archive.
type ImageFile struct {
	List  *input.File
	Named []archive.Named
	// Lock is set for a bundle.
	Lock *lock.Lock
}

// archived is an image or an artifact in a file of --images-from.
type archived struct {
	archive.Named
	file string
	// entry is the one in a bundle's lock, or zero.
	entry lock.Entry
	// bundleArches are those of the whole bundle.
	bundleArches []string
}

// addArchive refuses a name that another archive has with other content.
func (a *addOns) addArchive(path string, file *ImageFile) error {
	pos := yamldoc.Pos{File: input.Name(path)}

	for _, named := range file.Named {
		if other, isTaken := a.archived[named.Name]; isTaken && other.Digest != named.Digest {
			return hint.Errorf("%s and %s have different images named %s", other.file, pos.File, named.Name).
				Hint("give only one of them, or tag one anew")
		}

		entry, isBundled := file.Lock.Find(named.Name)
		from := archived{Named: named, file: pos.File, entry: entry}
		if isBundled {
			from.bundleArches = file.Lock.Arch
		}
		a.archived[named.Name] = from

		for _, spelling := range append([]string{named.Name}, entry.Spellings...) {
			if named.IsImage {
				a.named = append(a.named, addon.Use{Name: named.Name, Spelling: spelling, Pos: pos})
			}
		}
	}

	if file.Lock != nil { // What its packer could not see is still unseen.
		a.inherited = append(a.inherited, file.Lock.Doubts...)
	}
	return nil
}

// markArchived says in a draft which images come from an archive, with what a bundle knew of their pods.
func (a *addOns) markArchived(draft *lock.Lock) {
	for i := range draft.Images {
		entry := &draft.Images[i]
		if from, isArchived := a.archived[entry.Name]; isArchived {
			entry.Archive, entry.MayLackSpellings = filepath.Base(from.file), from.entry.MayLackSpellings
			entry.HasPullSecret = entry.HasPullSecret || from.entry.HasPullSecret
			entry.PulledAlwaysBy = set.Add(entry.PulledAlwaysBy, from.entry.PulledAlwaysBy...)
			entry.Workloads = set.Add(entry.Workloads, from.entry.Workloads...)
		}
	}
}

// artifacts returns those of the request, still without digests.
func (r *Result) artifacts() ([]lock.Artifact, error) {
	byName := map[string]lock.Artifact{}

	for _, text := range r.Settings.Artifact {
		name, err := ref.Normalize(strings.TrimPrefix(text, "oci://"))
		if err != nil {
			return nil, hint.Errorf("--artifact: %w", err).Hint("write it as HOST/PATH:TAG")
		}
		byName[name] = lock.Artifact{Name: name}
	}

	for _, artifact := range slices.Concat(r.downloaded, r.chartsInTree()) {
		if !artifact.IsSameChart(byName[artifact.Name]) {
			return nil, hint.Errorf("two different charts would be carried as %s", artifact.Name).
				Hint("take both from one repository, or pack them in separate bundles")
		}
		byName[artifact.Name] = artifact
	}

	for name, from := range r.addOns.archived {
		if !from.IsImage && byName[name].Chart == nil {
			byName[name] = lock.Artifact{Name: name, Archive: filepath.Base(from.file)}
		}
	}

	for _, img := range r.Plan.Images {
		if _, isBoth := byName[img.Name]; isBoth {
			return nil, hint.Errorf("%s is asked for as an image and as an artifact", img.Name).
				Hint("leave it out of --artifact, since push and serve take images too")
		}
	}
	return slices.Collect(maps.Values(byName)), nil
}

// rebuilt returns the images and artifacts whose archives now have other content than the lock.
func (r *Result) rebuilt() []lock.Change {
	var changes []lock.Change
	for _, locked := range r.Lock.Entries() {
		wanted, _ := r.Draft.Find(locked.Name)
		if r.addOns == nil || wanted.Archive == "" {
			continue
		}

		if now, isRead := r.addOns.archived[locked.Name]; isRead && now.Digest != locked.Digest {
			changes = append(changes, lock.Change{
				Name: locked.Name, Field: "digest", From: locked.Digest.String(), To: now.Digest.String(),
			})
		}
	}
	return changes
}

// chartsInTree returns the locked artifacts of the charts that were not downloaded, since kustomize has left a copy in
// the user's tree. Of any other such copy it says that it is not carried.
func (r *Result) chartsInTree() []lock.Artifact {
	var kept []lock.Artifact
	for _, read := range r.charts {
		isOfRead := func(a lock.Artifact) bool {
			return a.IsRendered() && a.Chart.Address() == read.Chart && a.Chart.Version == read.Version
		}
		if !strings.Contains(read.Chart, "://") || isFound(read) || slices.ContainsFunc(r.downloaded, isOfRead) {
			continue
		}

		if r.Lock != nil && slices.Contains(r.Lock.Charts, read) {
			if i := slices.IndexFunc(r.Lock.Artifacts, isOfRead); i >= 0 {
				kept = append(kept, lock.Artifact{Name: r.Lock.Artifacts[i].Name, Chart: r.Lock.Artifacts[i].Chart})
				continue
			}
		}
		r.Plan.Notes = append(r.Plan.Notes, read.Chart+" is read from its copy in the kustomization's chartHome, "+
			"so it is not carried; to carry it, remove that copy")
	}
	return kept
}
