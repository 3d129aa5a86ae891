package resolver

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
)

// Resolve returns the images for a request.
func Resolve(req Request) (*Plan, error) {
	r := &resolution{req: req, config: &kubeadm.Config{}, index: map[string]int{}, plan: Plan{Images: []Image{}}}
	for _, step := range []func() error{r.readNode, r.readConfig, r.readVersions, r.readRepository, r.readRuntime} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	for _, t := range r.targets {
		r.plan.Kubernetes = append(r.plan.Kubernetes, t.k8s.String())
		r.plan.Kubeadm = append(r.plan.Kubeadm, t.kubeadm.String())
		for _, arch := range r.plan.Arch {
			if err := r.resolve(t, arch); err != nil {
				return nil, err
			}
		}
	}
	for _, addOn := range req.AddOns {
		r.add(Image{Name: addOn.Name, Component: Extra, Required: true}, Reason{Text: "named by " + cmp.Or(addOn.Source, "the request")})
	}
	if r.err != nil {
		return nil, r.err
	}
	return &r.plan, nil
}

// resolution is the state of one Resolve.
type resolution struct {
	req        Request
	config     *kubeadm.Config
	targets    []*target
	repository string // the user's imageRepository, or empty
	runtime    runtimeChoice

	plan  Plan
	index map[string]int // of plan.Images, by name
	err   error          // the first name that is no image name
}

func (r *resolution) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(r.plan.Notes, note) {
		r.plan.Notes = append(r.plan.Notes, note)
	}
}

func (r *resolution) readNode() error {
	role, roleErr := kubeadm.ParseRole(string(cmp.Or(r.req.Role, ControlPlane)))
	if roleErr != nil {
		return roleErr
	}
	r.plan.Role = Role(role)
	arches := r.req.Arch
	if len(arches) == 0 {
		arches = []string{runtime.GOARCH}
	}
	for _, s := range arches {
		arch, err := ref.ParseArch(s)
		if err != nil {
			return err
		}
		r.plan.Arch = append(r.plan.Arch, arch)
	}
	slices.Sort(r.plan.Arch)
	r.plan.Arch = slices.Compact(r.plan.Arch)
	if r.req.AsKubeadm && (len(r.req.Kubernetes) > 1 || len(r.req.AddOns) > 0 || r.plan.Role == Worker) {
		return hint.Errorf("kubeadm lists one version's control plane, with no add-ons").Hint("leave out --as-kubeadm to list more")
	}
	return nil
}

func (r *resolution) readConfig() (err error) {
	if r.req.Config == nil {
		return nil
	}
	if r.req.AsKubeadm && r.req.Kubeadm != "" {
		v, err := r.kubeadmVersion()
		if err != nil {
			return err
		}
		return r.readConfigAs(v)
	}
	r.config, err = kubeadm.Parse(r.configName(), r.req.Config)
	return err
}

func (r *resolution) readConfigAs(v release.Version) (err error) {
	r.config, err = kubeadm.ParseAs(release.RulesFor(v), r.configName(), r.req.Config)
	return err
}

func (r *resolution) configName() string { return cmp.Or(r.req.ConfigName, "the kubeadm config") }

func (r *resolution) readRepository() error {
	inFile := r.config.ImageRepository
	r.repository = cmp.Or(r.req.ImageRepository, inFile.Text())
	if inFile.Exists() && inFile.Text() != r.repository {
		return inFile.Errorf("imageRepository is %s, but --image-repository is %s", inFile.Text(), r.repository).
			Hint("drop the flag or change the file; kubeadm would ignore the flag")
	}
	for _, t := range r.targets {
		if err := ref.CheckRepository(r.repository); err != nil && (t.rules.ValidatesRepository || !r.req.AsKubeadm) {
			if inFile.Exists() {
				err = inFile.Errorf("%w", err)
			}
			return hint.Wrap(err).Hint("write it as HOST/PATH, with no scheme and no slash at the end")
		}
	}
	return nil
}

func (r *resolution) resolve(t *target, arch string) error {
	images, err := r.kubeadmImages(t, arch)
	if err != nil {
		return err
	}
	if r.req.AsKubeadm {
		r.addAsKubeadm(t, images)
		return nil
	}
	for _, img := range images {
		r.addForNode(t, img)
	}
	if err := r.addSandbox(t, arch, images); err != nil {
		return err
	}
	for _, d := range release.Distributions() {
		if d.Kubernetes.Holds(t.k8s) && r.repository == "" {
			r.add(Image{Name: d.Image, Component: Component(d.Component)}, Reason{d.Reason, d.Evidence})
		}
	}
	return nil
}

func (r *resolution) addAsKubeadm(t *target, images []kubeadmImage) {
	if t.rules.NoListCommand {
		r.note("kubeadm %s has no `config images list`; these are the images that it deploys", t.kubeadm)
	}
	earlier := slices.Clone(r.plan.Images) // of other architectures; kubeadm's own repeats stay
	for _, img := range images {
		if !img.unlisted && !slices.ContainsFunc(earlier, func(e Image) bool { return e.Name == img.Name }) {
			r.plan.Images = append(r.plan.Images, img.Image)
		}
	}
}

// addForNode adds one of kubeadm's images if this node runs it, or kubeadm's preflight demands it.
func (r *resolution) addForNode(t *target, img kubeadmImage) {
	skipped := img.Component == Proxy && r.config.Skips("kube-proxy") ||
		(img.Component == CoreDNS || img.Component == KubeDNS) && r.config.Skips("coredns")
	reason, worker := img.Reasons[0], r.plan.Role == Worker
	switch {
	case !img.Component.RunsOn(r.plan.Role), img.Component == Pause && t.rules.NoListCommand:
		return
	case worker && (skipped || img.neverRuns), skipped && t.rules.JoinHonoursSkippedAddOns:
		return
	case skipped && t.rules.InitHonoursSkippedAddOns:
		img.Required = false
		reason.Text += "; skipPhases spares init, but a joining control-plane node may demand it"
	case skipped:
		reason.Text += "; preflight demands it in spite of skipPhases"
	}
	r.add(img.Image, reason)
}

// add puts an image in the plan under its full name, or adds a reason to the one that is there.
func (r *resolution) add(img Image, reason Reason) {
	if !img.Required && r.req.NoCover {
		return
	}
	name, err := ref.Parse(img.Name)
	if err != nil {
		r.err = cmp.Or(r.err, error(hint.Errorf("%w (%s)", err, reason.Text).Hint("write it as HOST/PATH:TAG, in lower case")))
		return
	}
	img.Name, img.Reasons = name.String(), []Reason{reason}
	i, there := r.index[img.Name]
	if !there {
		r.index[img.Name] = len(r.plan.Images)
		r.plan.Images = append(r.plan.Images, img)
		return
	}
	old := &r.plan.Images[i]
	if img.Required && (!old.Required || old.Component == Sandbox || !old.Component.RunsOn(Worker) && img.Component == Extra) {
		old.Required, old.Component = true, img.Component
	}
	if !slices.Contains(old.Reasons, reason) {
		old.Reasons = append(old.Reasons, reason)
	}
}
