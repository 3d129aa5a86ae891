package serve

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/progress"
)

// Directory is a registry of the bundles in a directory, as they were at the last Refresh. Only ServeHTTP may be called
// beside another method, and only between the first Refresh and Close.
type Directory struct {
	Path string
	// Admit fails for a bundle that must not be served, by its head. It must refuse one that cannot seek.
	Admit      func(*bundle.Bundle) error
	Note, Warn func(format string, args ...any)

	files []*file
	// statuses are those of the files, and told those that were last said, each by path.
	statuses, told map[string]status

	mu      sync.Mutex
	current *state
}

// status is what there is to say of a file.
type status struct {
	// served is the name and the ID of its bundle, or empty if it is not served.
	served  string
	warning string
}

// Bundles are those that are served now.
func (d *Directory) Bundles() *bundle.Set { return d.current.bundles }

func (d *Directory) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	d.mu.Lock()
	s := d.current
	if s == nil { // A request may outlive its server.
		d.mu.Unlock()
		http.Error(w, "the registry has stopped", http.StatusServiceUnavailable)
		return
	}
	s.users.Add(1)
	d.mu.Unlock()

	defer s.release()
	s.registry.ServeHTTP(w, req)
}

// Watch refreshes until the context ends, and calls changed after each change. While the directory cannot be read, what
// it held is still served.
func (d *Directory) Watch(ctx context.Context, interval time.Duration, changed func(*bundle.Set)) {
	for wasFailing := false; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}

		before := d.Bundles().Bundles
		err := d.Refresh(ctx, nil)
		if err != nil && !wasFailing && ctx.Err() == nil {
			d.Warn("%v; the same bundles are served as before", err)
		}
		if wasFailing = err != nil; !slices.Equal(before, d.Bundles().Bundles) {
			changed(d.Bundles())
		}
	}
}

// Refresh takes up what has changed. A file that cannot be served is a warning, and no error.
func (d *Directory) Refresh(ctx context.Context, tracker progress.Tracker) error {
	listed, err := bundle.List(d.Path)
	if err != nil {
		return err
	}

	before := d.files
	isSame := func(f *file, l bundle.Listed) bool { return f.Path == l.Path && f.Version == l.Version }
	if d.current == nil || !slices.EqualFunc(before, listed, isSame) {
		bundle.AwaitNewVersions()
		d.files = nil
		for _, l := range listed {
			var f *file
			if i := slices.IndexFunc(before, func(f *file) bool { return isSame(f, l) }); i >= 0 {
				f = before[i]
			} else {
				f = d.open(ctx, l)
			}
			f.users.Add(1)
			d.files = append(d.files, f)
		}
		for _, f := range before {
			f.release()
		}

		if err := d.publish(ctx, tracker); err != nil {
			return err
		}
	}
	d.tell(before)
	return nil
}

func (d *Directory) open(ctx context.Context, listed bundle.Listed) *file {
	b, err := bundle.Open(ctx, input.NewReader(nil), listed.Path)
	if err != nil {
		return &file{Listed: listed, err: err}
	}
	if err := cmp.Or(b.CheckFrame(), d.Admit(b)); err != nil {
		_ = b.Close() // It was only read.
		return &file{Listed: listed, err: err}
	}
	return &file{Listed: listed, bundle: b, hashed: map[v1.Hash]error{}}
}

// publish serves the files in place of the current state, which answers until they have been hashed.
func (d *Directory) publish(ctx context.Context, tracker progress.Tracker) error {
	opened := slices.DeleteFunc(slices.Clone(d.files), func(f *file) bool { return f.bundle == nil })
	found, err := findCopies(ctx, opened, tracker)
	if err != nil {
		return err
	}
	bundles, refused, err := choose(opened, found)
	if err != nil {
		return err
	}

	d.statuses = map[string]status{}
	for _, f := range d.files {
		if err := cmp.Or(f.err, refused[f]); err != nil {
			causeAndWayOut := append([]string{err.Error()}, hint.Of(err)...)
			d.statuses[f.Path] = status{warning: f.Path + " is not served: " + strings.Join(causeAndWayOut, "; ")}
		} else {
			d.statuses[f.Path] = status{served: f.bundle.Lock.Identity().String(), warning: LackOfBase(f.bundle, found)}
		}
	}

	// Every node retries, so only the first failure is printed.
	var first sync.Once
	failed := func(err error) { first.Do(func() { d.Warn("%v", err) }) }

	next := &state{bundles: bundles, registry: newRegistry(bundles, found, failed), files: opened}
	next.users.Add(1)
	for _, f := range opened {
		f.users.Add(1)
	}
	d.swap(next)
	return nil
}

func (d *Directory) swap(next *state) {
	d.mu.Lock()
	old := d.current
	d.current = next
	d.mu.Unlock()

	if old != nil {
		old.release()
	}
}

// tell says what is new. A file that was refused, and is still being written, is not spoken of again until it rests.
func (d *Directory) tell(before []*file) {
	told := map[string]status{}
	for _, f := range d.files {
		now := d.statuses[f.Path]
		last, isKnown := d.told[f.Path]
		if isKnown && last.served == "" && now.served == "" && !slices.Contains(before, f) {
			now = last
		}

		if now.served != "" && now.served != last.served {
			d.Note("added %s: %s", f.Path, now.served)
		}
		if now.warning != "" && now.warning != last.warning {
			d.Warn("%s", now.warning)
		}
		told[f.Path] = now
	}

	for _, path := range slices.Sorted(maps.Keys(d.told)) {
		if _, isThere := told[path]; !isThere && d.told[path].served != "" {
			d.Note("removed %s: %s", path, d.told[path].served)
		}
	}
	d.told = told
}

// Close releases the files, each when the last request for it has ended.
func (d *Directory) Close() {
	d.swap(nil)
	for _, f := range d.files {
		f.release()
	}
	d.files = nil
}
