package e2e_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
	"github.com/imgprep/imgprep/internal/node/runtime/runtimetest"
	"github.com/imgprep/imgprep/internal/verdict"
)

// The commands whose output is compared with the live node.
const (
	ctrList       = "ctr images ls"
	ctrNames      = "ctr images ls -q"
	ctrCheck      = "ctr images check"
	crictlTable   = "crictl images"
	crictlDigests = "crictl images --digests; crictl ps"
	crictlJSON    = "crictl images -o json; crictl ps -o json"
)

var everyListing = []string{ctrList, ctrNames, ctrCheck, crictlTable, crictlDigests, crictlJSON}

// saveListings runs every listing, with the ctr of the daemon's major version. A damaged store makes ctr fail
// after it has printed its table, and a user's file then holds that table.
func saveListings(sh *lab.Shell, binary string) []runtimetest.Saved {
	sh.T.Helper()

	ctr := "ctr"
	if binary == lab.Containerd2 {
		ctr = "containerd2/ctr"
	}
	endpoint := "unix://" + sh.Get("IMGPREP_SOCKET")
	tools := strings.NewReplacer(
		"crictl ", lab.Tool(sh.T, "crictl")+" -r "+endpoint+" -i "+endpoint+" ",
		"ctr ", lab.Tool(sh.T, ctr)+" ")

	var saved []runtimetest.Saved
	for _, command := range everyListing {
		result := sh.Run("bash", "-ec", tools.Replace(command))
		if command != ctrCheck {
			result.Exits(0)
		}
		saved = append(saved, runtimetest.Saved{Command: command, Output: result.Out, NamesOnly: command == ctrNames})
	}
	return saved
}

// nodeState is a change to a loaded node.
type nodeState struct {
	name, change string
	// sound: the live node is ready.
	sound bool
}

// shownBy has the listings that show the fault of a state, and so must be not ready. Every other listing is
// one that a sound node could print too.
var shownBy = map[string][]string{
	"a removed image":                everyListing,
	"another namespace":              everyListing,
	"a name with a tag and a digest": everyListing,
	"no snapshot and no layer":       {ctrCheck},
	"a short alias":                  {ctrList, ctrCheck},

	// `ctr images check` goes by containerd's database for a config, and says "complete".
	"the config":           {ctrList, crictlTable, crictlDigests, crictlJSON},
	"a truncated manifest": {ctrList, ctrCheck, crictlTable, crictlDigests, crictlJSON},
	"every blob":           {ctrList, ctrCheck, crictlTable, crictlDigests, crictlJSON},
	"another platform":     {ctrList, ctrCheck, crictlTable, crictlDigests, crictlJSON},
}

func nodeStates() []nodeState {
	states := []nodeState{
		{name: "loaded", change: "true", sound: true},
		{name: "discarded layers", change: "ctr content rm sha256:$layer", sound: true},
		{name: "not unpacked", change: removeTop + "true", sound: true},
		{name: "a removed image", change: "ctr images rm " + etcd},
		{name: "no snapshot and no layer", change: removeTop + "ctr content rm sha256:$layer"},
		{
			name:   "a name with a tag and a digest",
			change: "ctr images tag " + etcd + " " + etcd + "@sha256:$index; ctr images rm " + etcd,
		},
		{
			name:   "another namespace",
			change: "ctr images rm $(ctr images ls -q); ctr -n default images import --no-unpack bundle.tar",
		},
		{
			name: "another platform",
			change: "ctr images rm --sync $(ctr images ls -q); " +
				"ctr images import --platform linux/arm64 --no-unpack arm.tar",
		},
		{name: "a short alias", change: "ctr images tag " + etcd + " etcd:backup"},
		{name: "another sandbox image", change: `sed -i '/^netns_/a sandbox_image = "example.com/pause:1"' $settings`},
	}
	for _, d := range storeDamages {
		states = append(states, nodeState{name: d.name, change: findFiles + d.damage, sound: d.harmless})
	}
	return states
}

// These states go beyond those of the conformance suite, in each of which saved output is no better than the node.
func TestWhatSavedOutputShows(t *testing.T) {
	t.Parallel()
	sh, _ := packed(t, small)
	sh.Do(0, "imgprep pack --k8s v1.34.3 --arch arm64 -o arm.tar")
	etcdParts(t, sh)

	names := []string{"containerd 2"}
	if lab.RunsSlowTests() {
		names = append(names, "containerd 1.6")
	}

	for _, name := range names {
		for _, state := range nodeStates() {
			t.Run(name+"/"+state.name, func(t *testing.T) {
				t.Parallel()
				compareSavedOutput(t, sh.In(t), containerds[name], state)
			})
		}
	}
}

func compareSavedOutput(t *testing.T, sh *lab.Shell, binary string, state nodeState) {
	c := start(sh, lab.ContainerdOptions{Binary: binary, Snapshotter: "overlayfs"})
	sh.Do(0, "imgprep load")

	withStorePaths(sh, c).Set("settings", c.ConfigFile()).Do(0, "%s", state.change)
	c.Restart() // CRI reads the store again, and drops the images whose manifest or config is gone.

	wantLive := verdict.NotReady
	if state.sound {
		wantLive = verdict.Ready
	}
	if live := verdictOf(sh); live != wantLive {
		t.Fatalf("the live node is %s, want %s", live, wantLive)
	}

	file := filepath.Join(lab.Dir(t), "saved.txt")
	for _, saved := range saveListings(sh, binary) {
		want := verdict.Ready
		switch {
		case slices.Contains(shownBy[state.name], saved.Command):
			want = verdict.NotReady
		case saved.NamesOnly:
			want = verdict.NotProved
		}

		lab.Write(t, file, saved.Output)
		if got := verdictOf(sh, "--from", file); got != want {
			t.Errorf("`%s` is %s, want %s:\n%s", saved.Command, got, want, saved.Output)
		}
	}
}

// verdictOf counts output that is refused as not ready.
func verdictOf(sh *lab.Shell, args ...string) verdict.Answer {
	sh.T.Helper()

	result := sh.Run("imgprep", append([]string{"check", "--bundle", "bundle.tar", "-o", "json"}, args...)...)
	if result.Code == 2 {
		result.Refuses("contains no image or container")
		return verdict.NotReady
	}
	return decode[verdict.Verdict](sh.T, result).Answer
}
