package plan

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle/bundletest"
	"github.com/imgprep/imgprep/internal/kube/kubeadmbin"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/resolver"
)

// workDir is an empty working directory, with no kubeadm on PATH.
type workDir struct {
	*testing.T
	stdin string
	notes []string
}

func newWorkDir(t *testing.T) *workDir {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("PATH", filepath.Join(dir, "bin"))
	return &workDir{T: t}
}

func (w *workDir) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workDir) write(path, content string) {
	w.check(os.MkdirAll(filepath.Dir(path), 0o700))
	w.check(os.WriteFile(path, []byte(content), 0o700))
}

// writeLock locks v1.33.4 for arm64, with a request that names a file that is gone.
func (w *workDir) writeLock() {
	l := bundletest.Packing(w, bundletest.Spec{
		Kubernetes: "v1.33.4",
		Arch:       []string{"arm64"},
		Members:    []bundletest.MemberSpec{bundletest.Member("example.com/locked:1", "")},
	}).Lock
	l.Request = project.Settings{Manifests: []string{"gone.yaml"}}

	data, err := l.Marshal()
	w.check(err)
	w.write("imgprep.lock", string(data))
}

// writeKubeadm writes a kubeadm whose etcd has a tag that is in no release data.
func (w *workDir) writeKubeadm(path, version string) {
	script := "#!/bin/sh\nif [ $1 = version ]; then echo " + version + "; exit; fi\n"
	for _, program := range []string{"apiserver", "controller-manager", "scheduler", "proxy"} {
		script += "echo registry.k8s.io/kube-" + program + ":" + version + "\n"
	}
	for _, image := range []string{"coredns/coredns:v1.12.1", "pause:3.10.1", "etcd:asked"} {
		script += "echo registry.k8s.io/" + image + "\n"
	}
	w.write(path, script)
}

func (w *workDir) gather(o Options) (*Inputs, error) {
	o.Files = input.NewReader(strings.NewReader(w.stdin))
	o.Note = func(format string, args ...any) { w.notes = append(w.notes, fmt.Sprintf(format, args...)) }
	o.Fetcher = listFetcher{files: o.Files}
	return Gather(o)
}

// listFetcher takes every file of --images-from for a list. Nothing else is fetched in these tests.
type listFetcher struct {
	Fetcher
	files *input.Reader
}

func (f listFetcher) ImagesFrom(_ context.Context, path string) (*ImageFile, error) {
	list, err := f.files.Read(path, input.MaxSettings)
	return &ImageFile{List: &list}, err
}

func (w *workDir) tryResolve(o Options) (*Result, error) {
	w.Helper()
	inputs, err := w.gather(o)
	w.check(err)
	return inputs.Resolve(w.Context())
}

func (w *workDir) resolve(o Options) *Result {
	w.Helper()
	result, err := w.tryResolve(o)
	w.check(err)
	return result
}

// flags gives the keys of a line of imgprep.yaml as flags.
func (w *workDir) flags(yaml string) Options {
	settings, err := project.Parse("flags", []byte(yaml))
	w.check(err)

	flags := project.Flags{Settings: settings}
	for _, key := range project.Keys {
		if strings.Contains(yaml, key.Name+": ") {
			flags.Given = append(flags.Given, key.Name)
		}
	}
	return Options{Flags: flags}
}

func (w *workDir) wantNote(part string) {
	w.Helper()
	if !strings.Contains(strings.Join(w.notes, "\n"), part) {
		w.Errorf("no note says %q: %q", part, w.notes)
	}
}

func findImage(plan *resolver.Plan, name string) (resolver.Image, bool) {
	i := slices.IndexFunc(plan.Images, func(img resolver.Image) bool { return img.Name == name })
	if i < 0 {
		return resolver.Image{}, false
	}
	return plan.Images[i], true
}

func TestWhereTheRequestComesFrom(t *testing.T) {
	w := newWorkDir(t)
	want := func(step string, o Options, origin Origin, k8s string) {
		t.Helper()
		inputs, err := w.gather(o)
		w.check(err)
		if got := strings.Join(inputs.Settings.K8s, ","); inputs.Origin != origin || got != k8s {
			t.Errorf("%s: origin %d and version %q", step, inputs.Origin, got)
		}
	}

	want("nothing", Options{}, Nowhere, "")
	want("flags", w.flags("k8s: v1.30.3"), FromFlags, "v1.30.3")

	w.writeLock()
	want("a lock", Options{}, FromLock, "v1.33.4")
	want("a lock, and a flag with no version", w.flags("role: worker"), FromLock, "v1.33.4")
	want("a lock, and a version", w.flags("k8s: v1.30.3"), FromFlags, "v1.30.3")

	w.write("imgprep.yaml", "k8s: v1.34.3")
	want("a project beside a lock", Options{}, FromProject, "v1.34.3")
	want("a project, and a version", w.flags("k8s: v1.30.3"), FromProject, "v1.30.3")
	want("a lock that is named", Options{LockPath: "imgprep.lock"}, FromLock, "v1.33.4")
	want("a lock to be written", Options{LockPath: "imgprep.lock", Purpose: UpdateLock}, FromProject, "v1.34.3")
}

func TestWhichLocksAreErrors(t *testing.T) {
	w := newWorkDir(t)
	w.write("damaged.lock", "<<<<<<< HEAD")
	w.write("newer.lock", "formatVersion: 99")

	for _, c := range []struct {
		path    string
		purpose Purpose
		fails   bool
	}{
		{path: "absent.lock", purpose: UseLock, fails: true},
		{path: "absent.lock", purpose: UpdateLock, fails: false},
		{path: "damaged.lock", purpose: UpdateLock, fails: true},
		{path: "damaged.lock", purpose: ReplaceLock, fails: false},
		{path: "newer.lock", purpose: ReplaceLock, fails: true},
	} {
		if _, err := w.gather(Options{LockPath: c.path, Purpose: c.purpose}); (err != nil) != c.fails {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestALockTravelsWithoutItsFiles(t *testing.T) {
	w := newWorkDir(t)
	w.writeLock()

	result := w.resolve(Options{})
	if _, ok := findImage(result.Plan, "example.com/locked:1"); !ok {
		t.Errorf("the plan is not the lock's: %+v", result.Plan)
	}
	if err := result.Stale(); err != nil {
		t.Errorf("the lock does not match its own plan: %v", err)
	}
	w.wantNote("the settings are from imgprep.lock")

	if _, err := w.tryResolve(Options{Purpose: UpdateLock}); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("an update must read gone.yaml: %v", err)
	}
}

func TestAStaleLockIsAnErrorUnlessFlagsAskForSomethingElse(t *testing.T) {
	w := newWorkDir(t)
	w.writeLock()
	w.write("imgprep.yaml", "k8s: v1.34.3")

	if _, err := w.resolve(Options{}).Locked(); !hint.IsNo(err) {
		t.Errorf("without flags: %v", err)
	}
	if l, err := w.resolve(w.flags("role: worker")).Locked(); err != nil || l.Role != resolver.Worker {
		t.Errorf("with a flag: %v, %v", l, err)
	}
}

func TestStaleSaysHowTheLockDiffers(t *testing.T) {
	w := newWorkDir(t)
	w.writeLock()
	result := w.resolve(Options{})
	if err := result.Stale(); err != nil {
		t.Errorf("its own plan: %v", err)
	}

	w.write("gone.yaml", pod("a.test/b:1")+pod("a.test/a:1"))
	err := w.resolve(Options{}).Stale()
	want := "imgprep.lock no longer matches your settings: - example.com/locked:1, + a.test/a:1, + a.test/b:1"
	if !hint.IsNo(err) || err.Error() != want {
		t.Errorf("got %v, want %q", err, want)
	}
}

func TestAddOnsKeepTheirFirstSources(t *testing.T) {
	w := newWorkDir(t)
	var pods string
	for _, name := range []string{"a", "a", "b", "c"} {
		pods += "---\n{apiVersion: v1, kind: Pod, metadata: {name: " + name + "}, spec: {containers: " +
			"[{image: 'example.com/app:1', args: ['--image=example.com/helper:2']}]}}\n"
	}
	w.write("site/pods.yaml", pods)
	w.write("site/list.txt", "example.com/app:1")
	w.write("site/imgprep.yaml", "{k8s: v1.34.3, manifests: pods.yaml, images-from: list.txt}")

	result := w.resolve(Options{ProjectPath: "site/imgprep.yaml"})

	img, _ := findImage(result.Plan, "example.com/app:1")
	sources := regexp.MustCompile(`by (Pod/\w in )?\w+\.(txt|yaml)`).FindAllString(fmt.Sprint(img.Reasons), -1)
	want := []string{"by list.txt", "by Pod/a in pods.yaml", "by Pod/b in pods.yaml"}
	if !slices.Equal(sources, want) {
		t.Errorf("the reasons are %v", img.Reasons)
	}
	result.NoteNews()
	if count := strings.Count(fmt.Sprint(w.notes), "may start 1 image that no pod names"); count != 1 {
		t.Errorf("%d notes on the helper: %q", count, w.notes)
	}
	if stored := result.Draft.Request.Manifests; !slices.Equal(stored, []string{"pods.yaml"}) {
		t.Errorf("the lock stores the paths %q", stored)
	}
}

func TestStandardInputServesOneKey(t *testing.T) {
	w := newWorkDir(t)
	w.stdin = "example.com/piped:1"

	result := w.resolve(w.flags("{k8s: v1.34.3, images-from: '-'}"))
	if _, ok := findImage(result.Plan, w.stdin); !ok || !result.ReadsStdin() {
		t.Errorf("the piped image is missing: %+v", result.Plan)
	}

	_, err := w.tryResolve(w.flags("{k8s: v1.34.3, images-from: '-', config: '-'}"))
	if !strings.Contains(fmt.Sprint(err), "named more than once") {
		t.Errorf("got %v", err)
	}
}

func TestThePlanFollowsTheNodesUnlessAnArchitectureIsGiven(t *testing.T) {
	w := newWorkDir(t)
	for flags, want := range map[string]string{"k8s: v1.34.3": "s390x", "{k8s: v1.34.3, arch: arm}": "arm"} {
		result := w.resolve(w.flags(flags))
		w.check(result.Follow([]string{"riscv64", "s390x"}))
		if !slices.Equal(result.Draft.Arch, []string{want}) {
			t.Errorf("%s: the demands are for %q", flags, result.Draft.Arch)
		}
	}
}

func TestWhichKubeadmIsAsked(t *testing.T) {
	const known, unknown = "v1.34.3", "v1.99.0"
	for _, c := range []struct {
		name, onPath, flags string
		asked               bool
		note                string
	}{
		{name: "the data settles the one on PATH", onPath: known, flags: "{}", note: "kubeadm on PATH, " + known},
		{name: "a config without a version", onPath: known, flags: "config: c.yaml", note: "kubeadm on PATH"},
		{name: "a path is always asked", onPath: known, flags: "kubeadm: bin/kubeadm", asked: true},
		{name: "beyond the data", onPath: unknown, flags: "k8s: " + unknown, asked: true, note: "bin/kubeadm is asked"},
		{name: "another is on PATH", onPath: known, flags: "k8s: " + unknown, asked: true, note: "its official binary"},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := newWorkDir(t)
			w.writeKubeadm("bin/kubeadm", c.onPath)
			w.write("c.yaml", "{apiVersion: kubeadm.k8s.io/v1beta4, kind: ClusterConfiguration}")
			options := w.flags(c.flags)
			fetch := func(ctx context.Context, version string, _ []string) (*kubeadmbin.Binary, error) {
				w.writeKubeadm("fetched/kubeadm", version)
				return kubeadmbin.Open(ctx, "fetched/kubeadm")
			}
			options.FetchKubeadm = KubeadmFetcher{Download: fetch}

			plan := w.resolve(options).Plan
			if _, asked := findImage(plan, "registry.k8s.io/etcd:asked"); asked != c.asked {
				t.Errorf("asked is %t: %+v", asked, plan.Images)
			}
			w.wantNote(c.note)
		})
	}
}

func TestAnUnknownVersionIsNotGuessed(t *testing.T) {
	w := newWorkDir(t)
	w.writeKubeadm("bin/kubeadm", "v1.34.3")

	if result, err := w.tryResolve(w.flags("k8s: v1.99.0")); err == nil {
		t.Errorf("got the plan %+v", result.Plan)
	}
}

func pod(image string) string {
	return "---\n{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{image: '" + image + "'}]}}\n"
}
