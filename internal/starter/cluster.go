package starter

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/podowner"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/resolver"
)

// FromCluster describes the Linux nodes of a cluster. idle has the containers that no node is running. configMap is
// the data of its kubeadm-config, or empty.
func FromCluster(nodes []*node.State, idle []node.Container, configMap map[string]string) (*Project, error) {
	p := &Project{}
	p.Arch = set.Sorted(node.Arches(nodes))
	if len(configMap) == 0 && !slices.ContainsFunc(nodes, mayBeKubeadms) {
		p.AddOnsOnly = true
		p.takeRunning(nodes, idle, func(node.Container) bool { return false })
		return p, nil
	}

	if err := p.takeConfigMap(configMap); err != nil {
		return nil, err
	}
	p.takeVersions(nodes)
	p.takeRuntimes(nodes)

	plan, err := resolver.Resolve(resolver.Request{
		Kubernetes: p.K8s, Config: p.configMap, ConfigName: p.Config, ImageRepository: p.ImageRepository,
		Runtimes: p.Runtimes, Arch: p.Arch,
	})
	if err != nil { // `imgprep lock` may get further, with a kubeadm that it downloads.
		p.warn("kubeadm's images are told by their names alone: %s", err)
		p.takeSandboxImages(nodes, nil)
		p.takeRunning(nodes, idle, looksLikeKubeadms)
		return p, nil
	}

	isRequired, isPlanned := map[string]bool{}, map[string]bool{}
	for _, img := range plan.Images {
		isRequired[img.Name], isPlanned[img.Name] = img.Required, true
	}
	p.takeSandboxImages(nodes, isPlanned)
	p.takeRunning(nodes, idle, func(c node.Container) bool { return looksLikeKubeadms(c) && isRequired[c.Image] })
	return p, nil
}

// mayBeKubeadms is true for a control-plane node, unless it is of a distribution such as k3s. A managed cluster has
// none.
func mayBeKubeadms(state *node.State) bool {
	return state.Role == resolver.ControlPlane && !isDistribution(state.Kubelet)
}

func isDistribution(text string) bool {
	version, err := release.ParseVersion(text)
	return err == nil && version.Distribution() != ""
}

func looksLikeKubeadms(c node.Container) bool {
	component := resolver.ComponentOf(c.Image)
	return podowner.MayBeKubeadms(c.Namespace, c.Owner) && component != resolver.Extra && component != resolver.Pause
}

// takeVersions goes by the control plane's pods, of which a cluster has two releases while it is upgraded. Where none
// is listed, it goes by the kubelets.
func (p *Project) takeVersions(nodes []*node.State) {
	for _, state := range nodes {
		for _, c := range state.Containers {
			if looksLikeKubeadms(c) && resolver.ComponentOf(c.Image).IsVersioned() {
				p.takeControlPlaneImage(ref.Split(c.Image))
			}
		}
	}

	if len(p.K8s) == 0 {
		for _, state := range nodes {
			p.addVersion(state.Kubelet)
		}
	}
	slices.Sort(p.K8s)
}

func (p *Project) takeControlPlaneImage(name ref.Name) {
	p.addVersion(strings.ReplaceAll(name.Tag, "_", "+")) // A tag cannot hold a plus.

	repository, isAPIServer := strings.CutSuffix(name.Repo, "/"+string(resolver.APIServer))
	if isAPIServer && p.Config == "" && !slices.Contains([]string{"registry.k8s.io", "k8s.gcr.io"}, repository) {
		p.ImageRepository = repository
	}
}

func (p *Project) addVersion(text string) {
	if version, err := release.ParseVersion(text); err == nil {
		p.K8s = set.Add(p.K8s, version.String())
	}
}

func (p *Project) takeRuntimes(nodes []*node.State) {
	var unknown []string
	for _, state := range nodes {
		switch version, err := release.ParsePackaged(state.RuntimeVersion); {
		case state.Runtime == node.Docker: // The version is Docker's own, which does not decide the pause image.
			p.Runtimes = set.Add(p.Runtimes, state.Runtime)
		case !release.IsRuntime(state.Runtime):
			unknown = append(unknown, state.Name)
		case err != nil:
			p.Runtimes = set.Add(p.Runtimes, state.Runtime)
		default:
			p.Runtimes = set.Add(p.Runtimes, state.Runtime+"@"+strings.TrimPrefix(version.Core().String(), "v"))
		}
	}

	slices.Sort(p.Runtimes)
	if len(unknown) > 0 {
		p.warn("imgprep does not know the runtime of %s; add its sandbox (pause) image under sandbox-image",
			phrase.Some(unknown, 5))
	}
}

// takeSandboxImages sets the key only if a node has a pause image that would not be taken anyway. A Node does not tell
// which one its runtime uses, so all of them are taken then.
func (p *Project) takeSandboxImages(nodes []*node.State, isPlanned map[string]bool) {
	var listed, assumed, hidden []string
	for _, state := range nodes {
		if state.Partial != "" && !state.ListsPause() {
			hidden = append(hidden, state.Name)
		}
		listed = set.Add(listed, pauseImagesOf(state)...)
		if state.Sandbox != "" {
			assumed = set.Add(assumed, state.Sandbox)
		}
	}

	if slices.ContainsFunc(listed, func(name string) bool { return !isPlanned[name] }) {
		p.SandboxImages = set.Sorted(listed, assumed)
	}
	p.warnOf(hidden, "no pause image is listed for %s, so the runtime's default is assumed; "+
		"`imgprep check` on the node tells the real one")
}

func pauseImagesOf(state *node.State) (names []string) {
	for _, img := range state.Images {
		for _, name := range img.Names {
			if split := ref.Split(name); split.Program() == "pause" && split.Digest == "" {
				names = append(names, name)
			}
		}
	}
	return names
}
