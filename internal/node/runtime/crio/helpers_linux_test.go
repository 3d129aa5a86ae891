package crio

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	goruntime "runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node/runtime/cri"
	"github.com/imgprep/imgprep/internal/node/runtime/runtimetest"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/process"
	"github.com/imgprep/imgprep/resolver"
)

const (
	app     = "example.com/team/app:1"
	other   = "example.com/team/other:1"
	sandbox = "example.com/pause:9"
)

// usersRegistries has a mirror for the registry, and entries for a namespace and for the very repository.
const usersRegistries = `
[[registry]]
location = "example.com"
mirror = [{location = "mirror.test"}]

[[registry]]
prefix = "example.com/team"
location = "team.test"

[[registry]]
prefix = "example.com/team/app"
location = "app.test/app"
mirror = [{location = "mirror.test/app"}]
`

// TestMain also runs the programs that the tests start.
func TestMain(m *testing.M) {
	var err error
	switch filepath.Base(os.Args[0]) {
	case podmanProgram:
		err = runFakePodman(os.Args[1:])
	case loaderProgram:
		err = runLoader(os.Args[1:])
	default:
		os.Exit(m.Run())
	}

	if err != nil {
		fmt.Fprintln(os.Stderr, "Error:", err)
		os.Exit(125)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, text, wantHint string) {
	t.Helper()
	hints := strings.Join(hint.Of(err), "\n")
	if err == nil || !strings.Contains(err.Error(), text) || !strings.Contains(hints, wantHint) {
		t.Errorf("got %v with the hints %q, want %q with %q", err, hints, text, wantHint)
	}
}

func wantEqual(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// openAt opens the daemon in a directory, which has the given process.
func openAt(ctx context.Context, dir string, daemon process.Process, note func(string, ...any)) (*Runtime, error) {
	client, err := cri.Dial(ctx, filepath.Join(dir, socketFile))
	if err != nil {
		return nil, err
	}

	rt := &Runtime{
		Client:        client,
		options:       Options{StateDir: filepath.Join(dir, "state"), Note: note},
		findProcess:   func(context.Context, string) (process.Process, bool) { return daemon, true },
		reloadTimeout: reloadTimeout,
	}
	return rt, rt.open(ctx)
}

// command is one run of imgprep.
type command struct {
	*Runtime
	t     *testing.T
	notes []string
}

func (f *fakeCRIO) open() *command {
	f.t.Helper()
	c := &command{t: f.t}
	note := func(format string, args ...any) { c.notes = append(c.notes, fmt.Sprintf(format, args...)) }

	var err error
	c.Runtime, err = openAt(f.t.Context(), f.dir, process.Process{PID: os.Getpid(), Args: f.args()}, note)
	must(f.t, err)

	f.t.Cleanup(func() { _ = c.Close() })
	return c
}

func (c *command) said(text string) bool { return strings.Contains(strings.Join(c.notes, "\n"), text) }

// bundleOf describes a bundle of the sandbox image and these.
func bundleOf(names ...string) bundletest.Spec {
	spec := bundletest.Spec{Arch: []string{goruntime.GOARCH}}
	for _, name := range names {
		spec.Members = append(spec.Members, bundletest.Member(name, resolver.Extra))
	}

	spec.Members = append(spec.Members, bundletest.Member(sandbox, resolver.Sandbox))
	return spec
}

func (c *command) tryLoad(spec bundletest.Spec) (*load.Result, error) {
	return load.Load(c.t.Context(), c.Runtime, runtimetest.Alone(bundletest.Open(c.t, bundletest.Write(c.t, spec))),
		load.Options{})
}

func (c *command) load(spec bundletest.Spec) *load.Result {
	c.t.Helper()
	result, err := c.tryLoad(spec)
	must(c.t, err)

	if !result.Ready {
		c.t.Fatalf("the node is not ready: %+v", result)
	}
	return result
}

func (c *command) prune(keep bundletest.Spec) *load.Pruned {
	c.t.Helper()
	locks := []*lock.Lock{bundletest.Packing(c.t, keep).Lock}
	pruned, err := load.Prune(c.t.Context(), c.Runtime, locks, load.PruneOptions{})
	must(c.t, err)
	return pruned
}

// registrySettings are those on disk, and those in force.
type registrySettings struct {
	files map[string]string
	live  map[string]fakeRegistry
}

func (f *fakeCRIO) registrySettings() registrySettings {
	settings := registrySettings{files: map[string]string{}}
	for _, path := range append(filesUnder(f.path(registriesDir)), f.path(registriesConf)) {
		if data, err := os.ReadFile(path); err == nil && strings.HasSuffix(path, ".conf") {
			settings.files[path] = string(data)
		}
	}

	f.locked(func() { settings.live = maps.Clone(f.registries) })
	return settings
}

// wantRegistries also requires that no pull went anywhere but to a load.
func (f *fakeCRIO) wantRegistries(want registrySettings) {
	f.t.Helper()
	wantEqual(f.t, "the registry settings", f.registrySettings(), want)

	f.locked(func() {
		if len(f.elsewhere) > 0 {
			f.t.Errorf("pulls went to %q", f.elsewhere)
		}
	})
}

func (f *fakeCRIO) wantNames(names ...string) {
	f.t.Helper()
	for _, name := range names {
		if !slices.Contains(f.names(), name) {
			f.t.Errorf("%s is not among %q", name, f.names())
		}
	}
}

// wantUntouched requires that the daemon got no signal and no file.
func (f *fakeCRIO) wantUntouched() {
	f.t.Helper()
	f.locked(func() { wantEqual(f.t, "reloads", f.reloads, 0) })

	for _, path := range filesUnder(f.path("etc")) {
		if strings.Contains(path, "imgprep") {
			f.t.Errorf("%s was written", path)
		}
	}
}

// touch makes a file look edited after the daemon started, whatever the clock's resolution.
func (f *fakeCRIO) touch(name string) {
	f.t.Helper()
	later := time.Now().Add(time.Minute)
	must(f.t, os.Chtimes(f.path(name), later, later))
}
