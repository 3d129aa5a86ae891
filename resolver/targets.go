package resolver

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// target is one Kubernetes version, and the kubeadm that installs it.
type target struct {
	build
	kubeadm release.Version
	rules   release.Rules

	wasAsked bool
	answer   []string // the lines that a real kubeadm printed, if there is one
}

// readTargets works out the Kubernetes versions, and pairs each with its kubeadm.
func (r *resolution) readTargets() error {
	builds, err := r.chooseBuilds()
	if err != nil {
		return err
	}

	slices.SortStableFunc(builds, func(a, b build) int { return a.kubernetes.Cmp(b.kubernetes) })
	builds = slices.CompactFunc(builds, func(a, b build) bool { return a.tag() == b.tag() && a.bucket == b.bucket })

	for _, b := range builds {
		if name := b.kubernetes.Distribution(); name != "" && !r.req.AddOnsOnly {
			return hint.Errorf("%s is a release of %s, which does not run kubeadm's images", b.kubernetes, name).
				Hint("give --addons-only to pack just your add-ons; %s publishes its own images for an air gap", name)
		}

		t, err := r.pairWithKubeadm(b)
		if err != nil {
			return err
		}

		r.targets = append(r.targets, t)
	}

	r.warnOfSkippedMinor()

	return nil
}

// warnOfSkippedMinor takes the upgrade path to start at the version of a running cluster's config.
func (r *resolution) warnOfSkippedMinor() {
	path := []string{r.config.KubernetesVersion.Text()}
	for _, t := range r.targets {
		path = append(path, t.kubernetes.String())
	}

	if warning := release.SkippedMinor(path...); warning != "" && !r.req.AddOnsOnly {
		r.plan.Warnings = append(r.plan.Warnings, warning)
	}
}

// chooseBuilds returns the versions of the request, or else the config's, or else kubeadm's own.
// Only a request for add-ons may have none.
func (r *resolution) chooseBuilds() ([]build, error) {
	var builds []build
	for _, version := range r.req.Kubernetes {
		requested, err := r.parseRequested(version)
		if err != nil {
			return nil, err
		}

		builds = append(builds, requested)
	}

	upgrade, err := r.upgradeBuilds()
	if err != nil {
		return nil, err
	}

	// A running cluster has its own version's images. It needs those of the version that it goes to.
	isRunning := r.config.IsLive || !r.config.Installs()
	if isRunning && len(builds)+len(upgrade) > 0 {
		return append(builds, upgrade...), nil
	}

	builds, err = r.installBuilds(builds)

	return append(builds, upgrade...), err
}

// upgradeBuilds returns the version of an UpgradeConfiguration, if it names an exact one.
func (r *resolution) upgradeBuilds() ([]build, error) {
	setting := r.config.Upgrade.Get("apply", "kubernetesVersion")
	isIgnored := r.req.AsKubeadm && r.config.Installs() && !r.config.IsLive // kubeadm lists for the install.
	if setting.Text() == "" || labelPattern.MatchString(setting.Text()) || isIgnored {
		return nil, nil
	}

	upgrade, err := parseBuild(setting.Text())
	if err != nil {
		return nil, setting.Errorf("kubernetesVersion: %w", err)
	}

	return []build{upgrade}, nil
}

// installBuilds completes the requested versions with the one that a cluster is built with.
func (r *resolution) installBuilds(builds []build) ([]build, error) {
	inFile := r.config.KubernetesVersion
	if inFile.Exists() && !labelPattern.MatchString(inFile.Text()) {
		return r.reconcileWithConfig(builds)
	}

	if len(builds) == 0 && r.req.AddOnsOnly && r.req.Kubeadm == "" {
		return nil, nil
	}

	if len(builds) == 0 {
		own, err := r.kubeadmsOwnBuild()
		if err != nil {
			return nil, err
		}

		builds = []build{own}
	}

	if r.config.Cluster.Exists() && !r.config.IsDerived {
		r.plan.note("%s names no exact kubernetesVersion, so kubeadm will ask the internet; set it to %s",
			r.configName(), builds[0].kubernetes)
	}

	return builds, nil
}

// reconcileWithConfig returns the requested versions if the config's is among them, and the
// config's if none is requested.
func (r *resolution) reconcileWithConfig(requested []build) ([]build, error) {
	setting := r.config.KubernetesVersion

	inFile, err := parseBuild(setting.Text())
	if err != nil {
		return nil, setting.Errorf("kubernetesVersion: %w", err)
	}

	if len(requested) == 0 {
		return []build{inFile}, nil
	}

	if slices.ContainsFunc(requested, func(b build) bool { return b.tag() == inFile.tag() }) {
		return requested, nil
	}

	flags := strings.Join(r.req.Kubernetes, ", ")

	return nil, setting.Errorf("kubernetesVersion is %s, but --k8s is %s", setting.Text(), flags).
		Hint("drop the flag or change the file; kubeadm would ignore the flag").
		Hint("for an upgrade, give --k8s once for each version")
}

// kubeadmsOwnBuild is the last resort, for when nothing names a Kubernetes version.
func (r *resolution) kubeadmsOwnBuild() (build, error) {
	if r.req.Kubeadm == "" {
		return build{}, r.noVersionError().Hint("give --k8s, as in --k8s %s", release.Known().Last)
	}

	version, err := r.requestedKubeadm()
	if err != nil {
		return build{}, err
	}

	r.plan.note("no Kubernetes version is given, so it is assumed to be kubeadm's own, %s", version)

	return build{kubernetes: version}, nil
}

func (r *resolution) noVersionError() *hint.Error {
	label := r.config.KubernetesVersion

	switch {
	case label.Exists():
		return label.Errorf("kubernetesVersion %q is a label that only the internet can resolve", label.Text())
	case r.req.Config != nil:
		return hint.Errorf("%s has no kubernetesVersion", r.configName())
	default:
		return hint.Errorf("no Kubernetes version is given")
	}
}

// pairWithKubeadm makes the target for a build. Its kubeadm is the request's, or else the one of
// the same version.
func (r *resolution) pairWithKubeadm(b build) (*target, error) {
	t := &target{build: b, kubeadm: b.kubernetes}

	if r.req.Kubeadm != "" {
		requested, err := r.requestedKubeadm()
		if err != nil {
			return nil, err
		}

		t.kubeadm = requested
	}

	t.rules = release.RulesFor(t.kubeadm)
	if err := t.checkVersions(); err != nil {
		return nil, err
	}

	if !t.kubernetes.SameMinor(t.kubeadm) && t.kubernetes.Cmp(t.kubeadm) > 0 {
		r.plan.note("kubeadm %s lists images for the newer Kubernetes %s, but upstream does not support such a cluster",
			t.kubeadm, t.kubernetes)
	}

	return t, nil
}

// checkVersions refuses a kubeadm that is too old for imgprep, or a version that the kubeadm refuses.
func (t *target) checkVersions() error {
	if t.bucket == ciCrossBucket && t.rules.RefusesCICross {
		return hint.Errorf("kubeadm %s refuses a ci-cross/ version", t.kubeadm).Hint("write ci/ instead")
	}

	// A minor that is newer than the data passes, since a real kubeadm can answer for it.
	known := release.Known()
	if t.kubeadm.Major() != 1 || t.kubeadm.Minor() < known.First.Minor() {
		return hint.Errorf("imgprep does not know kubeadm %s", t.kubeadm).
			Hint("its table of releases spans %s; check the version", known)
	}

	oldest := oldestKubernetesFor(t.kubeadm)
	if t.kubernetes.Cmp(oldest) < 0 {
		const format = "kubeadm %s refuses Kubernetes %s: the oldest that it installs is %s"

		return hint.Errorf(format, t.kubeadm, t.kubernetes, oldest).
			Hint("leave out --kubeadm, or give one of the same minor")
	}

	return nil
}

// oldestKubernetesFor returns the start of the minor before kubeadm's own. A pre-release may still
// have the limit of the release before it.
func oldestKubernetesFor(kubeadm release.Version) release.Version {
	if kubeadm.Prerelease() != "" {
		return release.NewVersion(1, kubeadm.Minor()-2, 0)
	}

	return release.NewVersion(1, kubeadm.Minor()-1, 0)
}

// initialTarget returns the target that the cluster is built with: the one that the config names,
// or else the oldest. On an upgrade path, only its kubeadm reads the config file.
func (r *resolution) initialTarget() *target {
	if inFile, ok := r.configBuild(); ok {
		for _, t := range r.targets {
			if t.tag() == inFile.tag() {
				return t
			}
		}
	}

	return r.targets[0]
}
