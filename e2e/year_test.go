package e2e_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	api "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/lock"
)

// year is a node that gets a bundle each month, with a model of what it should hold.
type year struct {
	*lab.Shell
	*rand.Rand
	upstream *lab.Registry
	node     *lab.Containerd
	month    int
	// current has the file of each name's bundle.
	current map[string]string
	locks   map[string]*lock.Lock
}

// request has an image that is new each month, a tag that moves, and one that side bundles share.
func (y *year) request() string {
	return fmt.Sprintf("--k8s v1.34.3 --image quay.io/y/app:%d,quay.io/y/tool:stable,quay.io/y/lib:%d", y.month,
		y.month/3)
}

func (y *year) publish(name, seed string) {
	layers := []v1.Layer{lab.Noise(y.T, "base", 4<<10), lab.Noise(y.T, seed, 64<<10)}
	y.upstream.Put(name, lab.Index(y.T, lab.Image(y.T, "amd64", v1.Config{}, layers...)))
}

func (y *year) pack(file, request string) string {
	y.Do(0, "imgprep pack -q %s -o %s", request, file)
	y.locks[file] = lockOf(y.Shell, file)
	return file
}

func (y *year) startMonth() {
	y.month++
	y.publish(fmt.Sprint("quay.io/y/app:", y.month), fmt.Sprint("app", y.month))
	y.publish("quay.io/y/tool:stable", fmt.Sprint("tool", y.month/2))
	y.publish(fmt.Sprint("quay.io/y/lib:", y.month/3), fmt.Sprint("lib", y.month/3))
	y.pack(fmt.Sprint(y.month, ".tar"), y.request())
}

func (y *year) load(file string) {
	y.Do(0, "imgprep load %s", file)
	y.current[y.locks[file].Name()] = file
}

func (y *year) loadByReceipt() {
	y.Do(0, "imgprep status -o lock >node.lock")
	y.load(y.pack(fmt.Sprint(y.month, "-lacking.tar"), y.request()+" --since node.lock"))

	// A second one has nothing left to carry.
	y.Do(0, "imgprep status -o lock >node.lock && imgprep pack -q %s --since node.lock -o none.tar", y.request())
	if layers := y.Do(0, "tar -tvf none.tar | awk '$3 > 60000'").Out; layers != "" {
		y.T.Fatalf("a delta for a node that lacks nothing has %s", layers)
	}
}

// loadDelta falls back on the receipt, as the hint says, if the node has missed the base.
func (y *year) loadDelta() {
	base := fmt.Sprint(max(y.month-1, 1), ".tar")
	delta := y.pack(fmt.Sprint(y.month, "-delta.tar"), y.request()+" --since "+base)

	if result := y.Run("imgprep", "load", delta); result.Code != 0 {
		result.Exits(1).Refuses(y.locks[base].Identity().String(), "status -o lock")
		y.checkStatus()
		y.loadByReceipt()
		return
	}
	y.current[lock.ClusterName] = delta
}

func (y *year) loadSideBundle() {
	const request = "--addons-only --name side --image quay.io/y/app:%d,quay.io/y/lib:%d"
	month := 1 + y.IntN(y.month)
	y.load(y.pack(fmt.Sprintf("side-%d.tar", month), fmt.Sprintf(request, month, month/3)))
}

func (y *year) prune() {
	name := []string{lock.ClusterName, "side"}[y.IntN(len(y.current))]
	y.Do(0, "imgprep prune %s", y.current[name])

	for _, b := range y.checkStatus().Bundles {
		if b.Name == name && !b.Current {
			y.T.Fatalf("%s outlives the prune", b.Identity)
		}
	}
}

func (y *year) kill(args ...string) {
	cmd := y.Command("imgprep", args...)
	lab.Check(y.T, cmd.Start())
	time.Sleep(time.Duration(y.IntN(120)) * time.Millisecond)
	_ = cmd.Process.Kill() // It may have ended.
	_ = cmd.Wait()

	// containerd may still finish the call that it was in.
	y.Do(0, "sleep 0.1; imgprep status").Omits("damaged", "record of loads")
}

func (y *year) loseAnImage() {
	const name = "quay.io/y/tool:stable"
	_, err := y.node.Images.RemoveImage(y.T.Context(), &api.RemoveImageRequest{Image: &api.ImageSpec{Image: name}})
	lab.Check(y.T, err)

	y.checkStatus()
	y.Do(1, "imgprep check").Says(name)
}

// holds asks CRI itself.
func (y *year) holds(l *lock.Lock, name string) bool {
	entry, _ := l.Find(name)
	img := y.node.Status(name)
	return img != nil && img.GetId() == entry.Platforms[0].Config.String()
}

// checkStatus requires that status agrees with the runtime on every image, and with the model on the current bundles.
func (y *year) checkStatus() load.Status {
	status := decode[load.Status](y.T, y.Do(0, "imgprep status -o json"))
	current := map[string]string{}

	for _, b := range status.Bundles {
		if b.Current {
			current[b.Name] = b.ID
		}
		for _, l := range y.locks {
			for _, img := range b.Images {
				if l.Identity() == b.Identity && y.holds(l, img.Name) != (img.State == load.Present) {
					y.T.Fatalf("status calls %s of %s %s", img.Name, b.Identity, img.State)
				}
			}
		}
	}
	for name, file := range y.current {
		if current[name] != y.locks[file].Identity().ID {
			y.T.Fatalf("the current %s is %s, and status has %+v", name, file, status.Bundles)
		}
	}
	return status
}

func (y *year) checkNothingIsLost() {
	for _, file := range y.current {
		for _, entry := range y.locks[file].Images {
			if !y.holds(y.locks[file], entry.Name) {
				y.T.Fatalf("the node has lost %s of %s", entry.Name, file)
			}
		}
	}
	y.checkStatus()
	y.Do(0, "imgprep check -o json").Says(`"verdict": "ready"`)
}

func (y *year) events() map[string]func() {
	whole := func(month int) string { return fmt.Sprint(month, ".tar") }
	return map[string]func(){
		"missed":       func() {},
		"whole":        func() { y.load(whole(y.month)) },
		"delta":        y.loadDelta,
		"receipt":      y.loadByReceipt,
		"repeat":       func() { y.load(y.current[lock.ClusterName]) },
		"rollback":     func() { y.load(whole(1 + y.IntN(y.month))) },
		"side":         y.loadSideBundle,
		"prune":        y.prune,
		"loss":         func() { y.loseAnImage(); y.loadByReceipt() },
		"killed load":  func() { y.kill("load", whole(y.month)); y.loadByReceipt() },
		"killed prune": func() { y.kill("prune", y.current[lock.ClusterName]) },
	}
}

// Each event happens at least twice, in an order that the seed decides.
func TestAYearOfTransfers(t *testing.T) {
	t.Parallel()

	for _, seed := range lab.Seeds(1) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			sh, upstream := world(t, 1<<10)
			y := &year{
				Shell: sh, Rand: rand.New(rand.NewPCG(seed, 0)), upstream: upstream,
				current: map[string]string{}, locks: map[string]*lock.Lock{},
			}
			y.node = start(sh, lab.ContainerdOptions{Binary: lab.Containerd1, Discard: seed%2 == 0})

			events := y.events()
			names := slices.Repeat(slices.Sorted(maps.Keys(events)), 2)
			y.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
			t.Log(strings.Join(names, ", "))

			y.startMonth()
			y.load("1.tar")
			for pair := range slices.Chunk(names, 2) {
				y.startMonth()
				for _, name := range pair {
					events[name]()
					y.checkNothingIsLost()
				}
			}
		})
	}
}

func TestTheForgottenImage(t *testing.T) {
	t.Parallel()

	sh, upstream := world(t, 1<<10)
	for _, name := range []string{"quay.io/lab/app:1", "quay.io/lab/debug:1"} {
		upstream.Put(name, lab.Index(t, noiseImage(t, "amd64", name)))
	}
	lab.Write(t, sh.Path("imgprep.yaml"), "{k8s: v1.34.3, arch: amd64, image: ['quay.io/lab/app:1']}")
	sh.Do(0, "imgprep lock && imgprep pack && sha256sum bundle.tar imgprep.lock >sums")

	sh.Do(0, "imgprep pack --addons-only --name debug --image quay.io/lab/debug:1").
		Says("debug.tar: 1 image", "name debug")
	sh.Do(0, "sha256sum -c sums && mkdir node && mv bundle.tar debug.tar node")

	start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
	sh.Do(0, "cd node && imgprep load bundle.tar debug.tar && imgprep prune").Says("nothing to prune")
	sh.Do(0, "cd node && imgprep check && imgprep status").Says("debug", "1 of 1")
	sh.Do(0, "cd node && imgprep prune --all").Says("quay.io/lab/debug:1")
}

func TestReceiptsOfSeveralNodesGiveWhatAnyLacks(t *testing.T) {
	t.Parallel()

	sh, upstream := world(t, 1<<10)
	for _, name := range []string{"a", "b", "both"} {
		upstream.Put("quay.io/lab/"+name+":1", lab.Index(t, noiseImage(t, "amd64", name)))
	}
	const pack = "imgprep pack --k8s v1.34.3 --image quay.io/lab/both:1"

	var nodes []*lab.Containerd
	for _, name := range []string{"a", "b"} {
		nodes = append(nodes, start(sh, lab.ContainerdOptions{Binary: lab.Containerd1}))
		sh.Do(0, pack+",quay.io/lab/%s:1 -o - | imgprep load - && imgprep status -o lock >%[1]s.lock", name)
	}

	sh.Do(0, pack+",quay.io/lab/a:1,quay.io/lab/b:1 -o delta.tar --since *.lock")
	sh.Do(0, "imgprep inspect delta.tar | grep -c 'lab/[ab]:1.*B$'").Says("2")
	sh.Do(0, "imgprep inspect delta.tar | grep 'both:1'").Says("base")
	for _, node := range nodes {
		sh.On(node).Do(0, "imgprep load delta.tar")
	}

	sh.Do(0, "imgprep check --bundle a.lock").Says("not proved", "receipt")
	sh.Do(2, "imgprep prune a.lock").Refuses("receipt")
}
