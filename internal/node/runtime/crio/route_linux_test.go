package crio

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/node/runtime/runtimetest"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/process"
)

const (
	// loaderProgram is this test binary as a load that can be killed.
	loaderProgram = "loader"
	restoredNote  = "restored CRI-O's registry settings"
)

// runLoader takes the daemon's directory, the bundle, and the daemon's process ID and arguments.
func runLoader(args []string) error {
	ctx := context.Background()
	pid, err := strconv.Atoi(args[2])
	if err != nil {
		return err
	}

	rt, err := openAt(ctx, args[0], process.Process{PID: pid, Args: args[3:]}, nil)
	if err != nil {
		return err
	}
	b, err := bundle.Open(ctx, input.NewReader(nil), args[1])
	if err != nil {
		return err
	}

	_, err = load.Load(ctx, rt, runtimetest.Alone(b), load.Options{})
	return err
}

// killLoad starts a load, and kills it at the first step of the daemon's that isLast accepts.
func (f *fakeCRIO) killLoad(path string, isLast func(step string) bool) (wasKilled bool) {
	f.t.Helper()
	self, err := os.Executable()
	must(f.t, err)

	ctx, kill := context.WithCancel(f.t.Context())
	defer kill()
	cmd := exec.CommandContext(ctx, self, append([]string{f.dir, path, strconv.Itoa(os.Getpid())}, f.args()...)...)
	cmd.Args[0] = loaderProgram

	ended := make(chan struct{})
	f.watch(func(step string) {
		if isLast(step) {
			kill()
			<-ended
		}
	})
	defer f.watch(nil)

	output, err := cmd.CombinedOutput()
	close(ended)
	if err != nil && ctx.Err() == nil {
		f.t.Fatalf("the load failed: %v: %s", err, output)
	}
	return err != nil
}

func (f *fakeCRIO) killLoadInAPull() {
	f.t.Helper()
	if !f.killLoad(bundletest.Write(f.t, bundleOf(app)), func(step string) bool { return step == "layer" }) {
		f.t.Fatal("the load pulled no layer")
	}
}

// awaitRegistries allows for a signal that is still on its way.
func (f *fakeCRIO) awaitRegistries(want registrySettings) {
	f.t.Helper()
	for end := time.Now().Add(reloadTimeout); time.Now().Before(end); time.Sleep(time.Millisecond) {
		if reflect.DeepEqual(f.registrySettings(), want) {
			break
		}
	}
	wantEqual(f.t, "the registry settings", f.registrySettings(), want)
}

func TestTheUsersEntriesAreBypassedAndComeBack(t *testing.T) {
	for _, file := range []string{registriesConf, registriesDir + "/99-mine.conf"} {
		f := startCRIO(t, map[string]string{file: usersRegistries})
		before := f.registrySettings()

		f.open().load(bundleOf(app, other))
		f.wantRegistries(before)
	}
}

func TestAMissingDropInDirectoryIsMade(t *testing.T) {
	f := startCRIO(t, nil)
	must(t, os.Remove(f.path(registriesDir)))

	f.open().load(bundleOf(app))
}

func TestAKillAtEachStep(t *testing.T) {
	path := bundletest.Write(t, bundleOf(app))

	var restored int
	for last, wasKilled := int32(1), true; wasKilled && !t.Failed(); last++ {
		t.Run(strconv.Itoa(int(last)), func(t *testing.T) {
			f := startCRIO(t, map[string]string{
				registriesConf:           usersRegistries,
				crioConfDir + "/10-mine": "[crio.image]\npinned_images = ['mine*']\n",
			})
			before := f.registrySettings()

			var steps atomic.Int32
			wasKilled = f.killLoad(path, func(string) bool { return steps.Add(1) == last })
			isAsBefore := reflect.DeepEqual(f.registrySettings(), before)

			next := f.open()
			if next.said(restoredNote) {
				restored++
			} else if !isAsBefore {
				t.Errorf("the settings had changed, and the next command said only %q", next.notes)
			}
			f.awaitRegistries(before)

			next.load(bundleOf(app))
			wantEqual(t, "the pins", f.livePins(), []string{"mine*", sandbox, app})
			f.wantRegistries(before)
		})
	}

	if restored == 0 {
		t.Error("no kill left anything to restore")
	}
}

func TestAKillAndAReboot(t *testing.T) {
	f := startCRIO(t, map[string]string{registriesConf: usersRegistries})
	before := f.registrySettings()
	f.killLoadInAPull()

	must(t, os.Remove(f.path("imgprep.lock")))
	must(t, os.RemoveAll(f.path("state")))
	f.restart()

	wantEqual(t, "it says so", f.open().said(restoredNote), true)
	f.wantRegistries(before)
}

func TestAKillAndAnEditThatRulesOutAReload(t *testing.T) {
	f := startCRIO(t, map[string]string{registriesConf: usersRegistries})
	before := f.registrySettings()
	f.killLoadInAPull()
	f.write(crioConf, "[crio.image]\npause_image = 'example.com/pause:10'\n")

	next := f.open()
	if !next.said("may still be using") || !next.said("pause_image") || next.Info().Sandbox != sandbox {
		t.Errorf("got %q, and the sandbox image %s", next.notes, next.Info().Sandbox)
	}

	f.restart()
	wantEqual(t, "the entries after a restart", f.registrySettings().live, before.live)
	wantEqual(t, "it says so", f.open().said(restoredNote), true)
	f.wantRegistries(before)
}

func TestARunningLoadIsLeftAlone(t *testing.T) {
	f := startCRIO(t, map[string]string{registriesConf: usersRegistries})
	before := f.registrySettings()

	inPull, proceed := make(chan struct{}), make(chan struct{})
	pause := sync.OnceFunc(func() {
		close(inPull)
		<-proceed
	})
	f.watch(func(step string) {
		if step == "layer" {
			pause()
		}
	})

	first := f.open()
	failure := make(chan error)
	go func() {
		_, err := first.tryLoad(bundleOf(app))
		failure <- err
	}()
	<-inPull

	during := f.registrySettings()
	second := f.open()
	wantEqual(t, "the notes", second.notes, []string(nil))
	f.wantRegistries(during)

	// The second load says that it waits, and that lets the first go on.
	second.options.Note = func(string, ...any) { close(proceed) }
	second.load(bundleOf(other))
	must(t, <-failure)

	wantEqual(t, "the pins", f.livePins(), []string{sandbox, app, other})
	f.wantRegistries(before)
}

func TestAnInterruptRestoresTheSettings(t *testing.T) {
	f := startCRIO(t, map[string]string{registriesConf: usersRegistries})
	before := f.registrySettings()
	rt := f.open().Runtime

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	f.watch(func(step string) {
		if step == "layer" {
			interrupt()
		}
	})

	b := bundletest.Open(t, bundletest.Write(t, bundleOf()))
	_, err := load.Load(ctx, rt, runtimetest.Alone(b), load.Options{})
	wantEqual(t, "it was interrupted", errors.Is(err, context.Canceled), true)
	f.wantRegistries(before)
}

func TestNothingIsPulledUntilTheRouteCounts(t *testing.T) {
	f := startCRIO(t, map[string]string{registriesConf: usersRegistries})
	before := f.registrySettings()
	f.locked(func() { f.isDeaf = true })

	rt := f.open()
	rt.reloadTimeout = 50 * time.Millisecond

	_, err := rt.tryLoad(bundleOf(app))
	wantError(t, err, "did not apply the change", "Unable to reload configuration")
	f.wantRegistries(before)
}

func TestRegistrySettingsThatRuleOutAPull(t *testing.T) {
	const unblock = "remove the block"
	blocked := func(prefix string) string { return "[[registry]]\nprefix = '" + prefix + "'\nblocked = true\n" }

	cases := []struct{ name, file, content, says, hint string }{
		{"a blocked host", registriesConf, blocked("example.com"), "blocks example.com,", unblock},
		{"a blocked namespace", registriesDir + "/1.conf", blocked("example.com/team"), "1.conf blocks", unblock},
		{"a blocked domain", registriesConf, blocked("*.com"), "blocks *.com", unblock},
		{"the first format", registriesConf, "[registries.block]\nregistries = ['example.com']", "blocks", unblock},
		{"a later file", registriesDir + "/zzz.conf", usersRegistries, "would override imgprep's", "move it"},
		{"a broken file", registriesDir + "/1.conf", "[[registry", "1.conf cannot be read", "correct the file"},
	}
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			f := startCRIO(t, map[string]string{c.file: c.content})

			_, err := f.open().tryLoad(bundleOf(app))
			wantError(t, err, c.says, c.hint)
			f.wantUntouched()
		})
	}
}

func TestABlockOfSomethingElse(t *testing.T) {
	const entries = `registry = [
  {location = "example.com", blocked = true},
  {location = "example.com/team"},
  {location = "example.com/pause"},
  {location = "example.com/team/ap", blocked = true},
  {prefix = "*.example.com", blocked = true},
]`
	startCRIO(t, map[string]string{registriesConf: entries}).open().load(bundleOf(app))
}

func TestRegistryPaths(t *testing.T) {
	empty, home := t.TempDir(), t.TempDir()
	const inHome = "/.config/containers/registries.conf"
	must(t, os.MkdirAll(filepath.Dir(home+inHome), 0o755))
	must(t, os.WriteFile(home+inHome, nil, 0o644))

	cases := []struct{ environment, want []string }{
		{[]string{"HOME=" + empty}, []string{defaultRegistriesFile, defaultRegistriesDir, empty + inHome + ".d"}},
		{[]string{"HOME=" + home}, []string{home + inHome, home + inHome + ".d"}},
		{[]string{"HOME=" + home, "CONTAINER_REGISTRIES_CONF_DIR=/d"}, []string{home + inHome, "/d"}},
		{
			[]string{"HOME=" + home, "CONTAINER_REGISTRIES_CONF=/f"},
			[]string{"/f", defaultRegistriesDir, home + inHome + ".d"},
		},
	}
	for _, c := range cases {
		d := daemon{environment: map[string]string{}}
		for _, pair := range c.environment {
			name, value, _ := strings.Cut(pair, "=")
			d.environment[name] = value
		}
		file, dirs := d.registryPaths()
		wantEqual(t, "the paths", append([]string{file}, dirs...), c.want)
	}
}
