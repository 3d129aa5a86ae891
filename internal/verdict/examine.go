package verdict

import (
	"cmp"
	"context"
	"path"

	"github.com/imgprep/imgprep/internal/kube/kubelet"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/disk"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// Host is what a verdict needs of the machine, beside its runtime. The zero Host has a kubelet with the
// default settings, and disks that cannot be measured.
type Host struct {
	Kubelet     kubelet.Settings
	MeasureDisk func(dir string) (space disk.Space, known bool)
	// AskKubelet returns the kubelet's version, or "".
	AskKubelet func(context.Context) string
}

// Examine returns the node's state, with the runtime's answer to each demand.
func Examine(ctx context.Context, rt runtime.Runtime, want *Demands, host Host) (*node.State, error) {
	state, err := rt.State(ctx)
	if err != nil {
		return nil, err
	}

	state.Source = node.LiveRuntime
	state.Answers = map[string]node.Answer{}
	for _, name := range append(want.Names(), sandboxNames(state)...) {
		if _, asked := state.Answers[name]; asked || name == "" {
			continue
		}

		state.Answers[name], err = rt.Prove(ctx, name)
		if err != nil {
			return nil, err
		}
		state.Doubts = append(state.Doubts, state.Answers[name].Doubts...)
	}

	state.ForgetsDigests = !rt.Capabilities().DigestNames
	state.StoreUsedPercent = host.usedPercent(state.Store)
	host.examineKubelet(ctx, state)
	return state, nil
}

func (h Host) examineKubelet(ctx context.Context, state *node.State) {
	state.KubeletSettings = h.Kubelet
	state.KubeletPulls = h.Kubelet.ReadPulls()

	// The kubelet takes longer to tell its version than all the rest of a small check.
	if h.AskKubelet != nil && mayPullLoaded(state) {
		state.KubeletVersion = h.AskKubelet(ctx)
	}

	for _, endpoint := range []kubelet.Endpoint{h.Kubelet.Runtime, h.Kubelet.ImageService} {
		if !serves(state, endpoint) {
			state.Doubts = append(state.Doubts, otherRuntime(state, endpoint))
		}
	}
}

// mayPullLoaded reports whether a kubelet of any release would pull one of the images that were asked for.
func mayPullLoaded(state *node.State) bool {
	anyRelease := kubelet.Verifier{Settings: state.KubeletSettings, Pulls: state.KubeletPulls}
	for name, answer := range state.Answers {
		var img kubelet.Image
		if answer.Image != nil {
			img = kubelet.Image{ID: answer.Image.ID, Names: answer.Image.Names}
		}
		if _, isPulled := anyRelease.Pulled(name, img); isPulled {
			return true
		}
	}
	return false
}

// serves reports whether the runtime that was examined is the one at an endpoint of the kubelet, if that is set.
func serves(state *node.State, endpoint kubelet.Endpoint) bool {
	switch {
	case endpoint.Socket == "":
		return true
	case state.Socket == "": // An old kubelet drives Docker itself, unless it is told otherwise.
		return endpoint.Source == "" || path.Base(endpoint.Socket) == "dockershim.sock"
	default:
		return input.SameFile(endpoint.Socket, state.Socket)
	}
}

func otherRuntime(state *node.State, endpoint kubelet.Endpoint) node.Doubt {
	judged := state.Describe()
	if state.Socket != "" {
		judged += " at " + state.Socket
	}

	return node.Doubt{
		Message:  "the kubelet asks " + endpoint.Socket + ", and the images were checked in " + judged,
		Evidence: "that is set by " + cmp.Or(endpoint.Source, "the default of containerRuntimeEndpoint"),
		Fix: "give --socket " + hint.Path(endpoint.Socket) +
			", or set the kubelet to use only the runtime that was checked",
	}
}

// sandboxNames returns the sandbox images that the node itself points to.
func sandboxNames(state *node.State) []string {
	names := []string{state.Sandbox}
	for _, container := range state.Containers {
		if container.Sandbox {
			names = append(names, container.Image)
		}
	}
	return names
}

func (h Host) usedPercent(dir string) int {
	if h.MeasureDisk == nil {
		return 0
	}

	space, known := h.MeasureDisk(dir)
	if !known {
		return 0
	}
	return space.UsedPercent()
}
