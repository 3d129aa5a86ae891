package app

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci/ocitest"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

// fault is what is wrong with one image of a node.
type fault int

const (
	sound fault = iota
	absent
	moved
	damaged
)

// scenario is one state of a node, and what the user says of it.
type scenario struct {
	faults   map[string]fault
	role     resolver.Role
	excluded []string
}

var narrowedAddOns = []string{"example.com/one:1", "example.com/two:1", "example.com/three:1"}

// drawScenario gives the world's host a new runtime, which holds a lock's images with random faults.
func (w *world) drawScenario(random *rand.Rand, l *lock.Lock) scenario {
	s := scenario{faults: map[string]fault{}, role: resolver.ControlPlane}
	if random.IntN(2) == 0 {
		s.role = resolver.Worker
	}
	for _, name := range narrowedAddOns {
		if random.IntN(4) == 0 {
			s.excluded = append(s.excluded, name)
		}
	}

	w.useRuntime(func(*node.Info) {})
	for i, entry := range l.Images {
		if random.IntN(len(l.Images)) == 0 {
			s.faults[entry.Name] = fault(1 + random.IntN(int(damaged)))
		}

		stored := node.StoredImage{ID: entry.Platforms[0].Config.Hex, Names: []string{entry.Name}, Pin: node.Pinned}
		switch s.faults[entry.Name] {
		case absent:
			continue
		case moved:
			stored.ID = fmt.Sprintf("%064x", i)
		case damaged:
			stored.Incomplete = true
		case sound:
		}
		w.runtime.AddImage(stored)
	}
	return s
}

// faultyImages are those that have a fault, and that the node still has to hold.
func (s scenario) faultyImages(l *lock.Lock) []string {
	var names []string
	for _, entry := range l.Images {
		isDemanded := entry.Component.RunsOn(s.role) && !slices.Contains(s.excluded, entry.Name)
		if isDemanded && s.faults[entry.Name] != sound {
			names = append(names, entry.Name)
		}
	}
	return names
}

// judgeAll returns what each command says of the scenario, by the lock and by the bundle.
func (w *world) judgeAll(s scenario) map[string]verdict.Verdict {
	flags, config := "role: "+string(s.role), "init.yaml"
	if len(s.excluded) > 0 {
		flags += ", exclude: ['" + strings.Join(s.excluded, "', '") + "']"
	}
	if s.role == resolver.Worker {
		config = "join.yaml"
	}

	verdicts := map[string]verdict.Verdict{}
	for source, path := range map[string]string{"the lock": "", "the bundle": bundle.DefaultName} {
		options := VerdictOptions{PlanOptions: w.options(flags), Bundles: strings.Fields(path)}
		verdicts["check by "+source] = w.verdict(CheckOptions{VerdictOptions: options})

		got, err := w.app.Preflight(w.Context(), PreflightOptions{VerdictOptions: options, Paths: []string{config}})
		w.check(err)
		verdicts["preflight by "+source] = got
	}

	if len(s.excluded) == 0 { // A load takes all of a role's images.
		loaded, _ := w.load(LoadOptions{DryRun: true, Role: string(s.role)})
		verdicts["load"] = verdict.Verdict{Answer: loaded.Answer, Findings: loaded.Findings}
	}
	return verdicts
}

func TestEveryCommandFindsJustTheFaultsOfWhatIsDemanded(t *testing.T) {
	const scenarios = 150

	w := newWorld(t)
	for _, name := range narrowedAddOns {
		w.upstream.Add(w, ocitest.Spec{Name: name})
	}
	request := w.request(kubernetes, "image: ['"+strings.Join(narrowedAddOns, "', '")+"']")
	w.lock(LockOptions{PlanOptions: request})
	l := w.pack(PackOptions{PlanOptions: request}).Lock
	w.write("init.yaml", initConfig)
	w.write("join.yaml", joinAndCluster)

	random := rand.New(rand.NewPCG(1, 2))
	answers := map[verdict.Answer]int{}
	for range scenarios {
		s := w.drawScenario(random, l)
		wantImages, wantAnswer := s.faultyImages(l), verdict.Ready
		if len(wantImages) > 0 {
			wantAnswer = verdict.NotReady
		}
		answers[wantAnswer]++

		for command, got := range w.judgeAll(s) {
			if got.Answer != wantAnswer || !slices.Equal(imagesWithErrors(got), wantImages) {
				t.Fatalf("%+v: %s says %q, with %+v", s, command, got.Answer, got.Findings)
			}
		}
	}

	if min(answers[verdict.Ready], answers[verdict.NotReady]) < scenarios/5 {
		t.Errorf("the scenarios are one-sided: %v", answers)
	}
}

func imagesWithErrors(v verdict.Verdict) []string {
	var names []string
	for _, f := range v.Findings {
		if f.Severity == finding.Error {
			names = append(names, f.Image)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func TestAFlagThatChangesThePlanKeepsTheLockedDigests(t *testing.T) {
	const extra = "example.com/extra:1"
	w := newWorld(t)
	w.lock(LockOptions{PlanOptions: w.request(kubernetes)})
	w.moveProxysTag()
	w.upstream.Add(w, ocitest.Spec{Name: extra})

	unlocked := w.request(kubernetes, "image: '"+extra+"'")
	unlocked.ProjectPath = "elsewhere/imgprep.yaml"
	w.check(os.Mkdir("elsewhere", 0o700))
	w.write(unlocked.ProjectPath, "")
	w.packAndLoadAs("moved.tar", unlocked)

	got := w.verdict(CheckOptions{VerdictOptions: VerdictOptions{PlanOptions: w.options("image: '" + extra + "'")}})
	w.wantVerdict("beside the lock", got, false, finding.DigestDiffers)
	w.wantOnConsole("not locked in imgprep.lock, so any digest is accepted: " + extra)
}

func TestAnImageOfKubernetesStaysThoughAnAddOnNamesIt(t *testing.T) {
	const mention = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}, data: {image: '" + apiServer + "'}}"
	w := newWorld(t)
	w.lock(LockOptions{PlanOptions: w.withPod(shortPod + "\n---\n" + mention)})
	w.pack(PackOptions{PlanOptions: w.options("")})

	for _, path := range []string{"", bundle.DefaultName} {
		options := VerdictOptions{PlanOptions: w.options("exclude: '*/kube-apiserver:*'"),
			Bundles: strings.Fields(path)}
		if got := w.verdict(CheckOptions{VerdictOptions: options}); !slices.Contains(imagesWithErrors(got), apiServer) {
			t.Errorf("by %q, an empty node has the findings %+v", path, got.Findings)
		}
	}
}

func TestNoFlagIsDroppedBesideALock(t *testing.T) {
	w := newWorld(t)
	w.lock(LockOptions{PlanOptions: w.request(kubernetes)})
	w.packAndLoad()
	w.write("node.txt", strings.Join(w.runtime.Names(), "\n"))

	check := func(flags string) verdict.Verdict {
		options := VerdictOptions{PlanOptions: w.options(flags)}
		return w.verdict(CheckOptions{VerdictOptions: options, From: []string{"node.txt"}})
	}
	if got := imagesWithErrors(check("sandbox-image: ['a.test/a:1', 'a.test/b:1']")); len(got) != 2 {
		t.Errorf("of two sandbox images, %q are missing", got)
	}
	if got := check("arch: [amd64, arm64]"); !hasCode(got.Findings, finding.PlanIncomplete) {
		t.Errorf("without the lock's digests, got %+v", got)
	}
}
