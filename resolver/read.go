package resolver

import (
	"cmp"
	"runtime"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// readRequest checks the request and its config against each other, and fills in the defaults.
// A step may use what the steps before it have read.
func (r *resolution) readRequest() error {
	steps := []func() error{
		r.readRole,
		r.readArches,
		r.checkAsKubeadm,
		r.readConfig,
		r.readTargets,
		r.checkConfig,
		r.readRepository,
		r.readRuntimes,
	}

	for _, step := range steps {
		if err := step(); err != nil {
			return err
		}
	}

	return nil
}

func (r *resolution) readRole() error {
	role, err := kubeadm.ParseRole(string(cmp.Or(r.req.Role, ControlPlane)))
	if err != nil {
		return err
	}

	r.plan.Role = Role(role)

	return nil
}

func (r *resolution) readArches() (err error) {
	given := r.req.Arch
	if len(given) == 0 {
		given = []string{runtime.GOARCH}
	}

	r.plan.Arch, err = ref.ParseArches(given)

	return err
}

func (r *resolution) checkAsKubeadm() error {
	if r.req.AsKubeadm && r.req.AddOnsOnly {
		return hint.Errorf("--addons-only leaves out all that --as-kubeadm lists").Hint("leave out one of the two")
	}

	asksForMore := len(r.req.Kubernetes) > 1 || len(r.req.AddOns) > 0 || r.plan.Role == Worker
	if r.req.AsKubeadm && asksForMore {
		return hint.Errorf("kubeadm lists one version's control plane, with no add-ons").
			Hint("leave out --as-kubeadm to list more")
	}

	return nil
}

// readConfig parses the config. AsKubeadm calls for the parser of the right kubeadm; if the request
// does not name one, the config may decide which it is, and checkConfig parses the file again.
func (r *resolution) readConfig() (err error) {
	if r.req.Config == nil {
		return nil
	}

	if r.req.AsKubeadm && r.req.Kubeadm != "" {
		version, err := r.requestedKubeadm()
		if err != nil {
			return err
		}

		return r.readConfigAs(version)
	}

	r.config, err = kubeadm.Parse(r.configName(), r.req.Config)
	return err
}

func (r *resolution) readConfigAs(kubeadmVersion release.Version) (err error) {
	r.config, err = kubeadm.ParseAs(release.RulesFor(kubeadmVersion), r.configName(), r.req.Config)
	return err
}

func (r *resolution) configName() string {
	return cmp.Or(r.req.ConfigName, "the kubeadm config")
}

// checkConfig refuses a config that the kubeadm which reads it would refuse.
func (r *resolution) checkConfig() error {
	if r.req.Config == nil || r.req.AddOnsOnly {
		return nil
	}

	reader := r.initialTarget().kubeadm

	if r.req.AsKubeadm && r.req.Kubeadm == "" {
		if err := r.readConfigAs(reader); err != nil {
			return err
		}
	}

	r.plan.Notes = append(r.plan.Notes, r.config.Notes...)

	if !r.config.Installs() && r.req.ImageRepository == "" {
		r.plan.note("%s does not give the cluster's imageRepository, so upstream's is assumed; "+
			"add the kubeadm-config ConfigMap to the file, or give --image-repository", r.configName())
	}

	return r.config.Validate(reader)
}

func (r *resolution) readRepository() error {
	inFile := r.config.ImageRepository
	r.repository = cmp.Or(r.req.ImageRepository, inFile.Text())

	if inFile.Exists() && inFile.Text() != r.repository {
		return inFile.Errorf("imageRepository is %s, but --image-repository is %s", inFile.Text(), r.repository).
			Hint("drop the flag or change the file; kubeadm would ignore the flag")
	}

	// An older kubeadm prints malformed names without complaint, and AsKubeadm does the same.
	kubeadmValidates := slices.ContainsFunc(r.targets, func(t *target) bool { return t.rules.ValidatesRepository })
	if r.req.AsKubeadm && !kubeadmValidates {
		return nil
	}

	err := ref.CheckRepository(r.repository)
	if err == nil {
		return nil
	}

	if inFile.Exists() {
		err = inFile.Errorf("%w", err)
	}

	return hint.Wrap(err).Hint("write it as HOST/PATH, with no scheme and no slash at the end")
}
