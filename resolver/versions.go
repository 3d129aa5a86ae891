package resolver

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/release"
)

// target is one Kubernetes version, and the kubeadm that installs it.
type target struct {
	k8s, kubeadm release.Version
	bucket       string // "ci/" or "ci-cross/" for a build that is no release
	rules        release.Rules
	answer       []string // a real kubeadm's, if one was asked
}

// tag is the tag of the four kube images.
func (t *target) tag() string { return strings.ReplaceAll(t.k8s.String(), "+", "_") }

var (
	bareMinor = regexp.MustCompile(`^v?(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})$`)
	label     = regexp.MustCompile(`^([a-z-]+/)?(stable|latest)(-[\d.]+)?$`)
)

func parseMinor(s string) (major, minor uint64, ok bool) {
	m := bareMinor.FindStringSubmatch(s)
	if m == nil {
		return 0, 0, false
	}
	major, _ = strconv.ParseUint(m[1], 10, 64)
	minor, _ = strconv.ParseUint(m[2], 10, 64)
	return major, minor, true
}

// parseKubernetes reads a version as kubeadm does.
func parseKubernetes(s string) (*target, error) {
	t := &target{}
	bare := strings.TrimPrefix(s, "release/")
	for _, bucket := range []string{"ci/", "ci-cross/"} {
		if rest, ok := strings.CutPrefix(s, bucket); ok {
			t.bucket, bare = bucket, rest
		}
	}
	if label.MatchString(s) {
		return nil, hint.Errorf("%q is a label that only the internet can resolve", s).Hint("give a version, such as %s", release.Known().Last)
	}
	var err error
	if t.k8s, err = release.ParseVersion(bare); err != nil {
		return nil, hint.Wrap(err).Hint("write it as vMAJOR.MINOR.PATCH")
	}
	return t, nil
}

// parseFlag also takes a bare minor, for its newest known patch.
func (r *resolution) parseFlag(s string) (*target, error) {
	if s = strings.TrimSpace(s); !r.req.AsKubeadm && strings.HasPrefix(s, "V") {
		s = s[1:]
	}
	major, minor, ok := parseMinor(s)
	if !ok {
		return parseKubernetes(s)
	}
	// A config that names a patch of this minor says more than the flag does.
	if t, err := parseKubernetes(r.config.KubernetesVersion.Text()); err == nil && t.k8s.Major() == major && t.k8s.Minor() == minor {
		return t, nil
	}
	v, ok := release.NewestPatch(major, minor)
	if !ok {
		return nil, hint.Errorf("no patch of %d.%d is in the release data, which spans %s", major, minor, release.Known()).
			Hint("give the full version, with --kubeadm PATH or --fetch-kubeadm so that its own kubeadm is asked")
	}
	r.note("%s is taken as %s, the newest patch that imgprep knows", s, v)
	return &target{k8s: v}, nil
}

func (r *resolution) kubeadmVersion() (release.Version, error) {
	t, err := r.parseFlag(r.req.Kubeadm)
	if err != nil {
		return release.Version{}, hint.Errorf("kubeadm's version: %w", err)
	}
	return t.k8s, nil
}

func (r *resolution) readVersions() error {
	for _, s := range r.req.Kubernetes {
		t, err := r.parseFlag(s)
		if err != nil {
			return err
		}
		r.targets = append(r.targets, t)
	}
	own, err := r.configTarget()
	if err != nil {
		return err
	}
	slices.SortStableFunc(r.targets, func(a, b *target) int { return a.k8s.Cmp(b.k8s) })
	r.targets = slices.CompactFunc(r.targets, func(a, b *target) bool { return a.tag() == b.tag() && a.bucket == b.bucket })
	for _, t := range r.targets {
		if err := r.pairWithKubeadm(t); err != nil {
			return err
		}
	}
	// On an upgrade path the file is read once, by the kubeadm that builds the cluster.
	reader := r.targets[max(0, slices.IndexFunc(r.targets, func(t *target) bool { return t.tag() == own }))]
	if r.req.AsKubeadm && r.req.Kubeadm == "" && r.req.Config != nil {
		if err := r.readConfigAs(reader.kubeadm); err != nil {
			return err
		}
	}
	r.plan.Notes = append(r.plan.Notes, r.config.Notes...)
	return r.config.Validate(reader.kubeadm)
}

// configTarget squares the config's version with the request's, and returns its tag if it has one.
func (r *resolution) configTarget() (tag string, err error) {
	inFile := r.config.KubernetesVersion
	if inFile.Exists() && !label.MatchString(inFile.Text()) {
		t, err := parseKubernetes(inFile.Text())
		if err != nil {
			return "", inFile.Errorf("kubernetesVersion: %w", err)
		}
		if len(r.targets) == 0 {
			r.targets = []*target{t}
		}
		if !slices.ContainsFunc(r.targets, func(o *target) bool { return o.tag() == t.tag() }) {
			return "", inFile.Errorf("kubernetesVersion is %s, but --k8s is %s", inFile.Text(), strings.Join(r.req.Kubernetes, ", ")).
				Hint("drop the flag or change the file; kubeadm would ignore the flag").Hint("for an upgrade, give --k8s once for each version")
		}
		return t.tag(), nil
	}
	if len(r.targets) == 0 {
		if r.req.Kubeadm == "" {
			err := hint.Errorf("no Kubernetes version is given")
			if inFile.Exists() {
				err = inFile.Errorf("kubernetesVersion %q is a label that only the internet can resolve", inFile.Text())
			} else if r.req.Config != nil {
				err = hint.Errorf("%s has no kubernetesVersion", r.configName())
			}
			return "", err.Hint("give --k8s, as in --k8s %s", release.Known().Last)
		}
		v, err := r.kubeadmVersion()
		if err != nil {
			return "", err
		}
		r.targets = []*target{{k8s: v}}
		r.note("no Kubernetes version is given, so it is taken as kubeadm's own, %s", v)
	}
	if r.config.Cluster.Exists() {
		r.note("%s names no exact kubernetesVersion, so kubeadm will ask the internet; set it to %s", r.configName(), r.targets[0].k8s)
	}
	return "", nil
}

func (r *resolution) pairWithKubeadm(t *target) (err error) {
	t.kubeadm = t.k8s
	if r.req.Kubeadm != "" {
		if t.kubeadm, err = r.kubeadmVersion(); err != nil {
			return err
		}
	}
	t.rules = release.RulesFor(t.kubeadm)
	if t.bucket == "ci-cross/" && t.rules.RefusesCICross {
		return hint.Errorf("kubeadm %s refuses a ci-cross/ version", t.kubeadm).Hint("write ci/ instead")
	}
	if t.kubeadm.Major() != 1 || t.kubeadm.Minor() < release.Known().First.Minor() {
		return hint.Errorf("imgprep does not know kubeadm %s", t.kubeadm).Hint("its release data spans %s; check the version", release.Known())
	}
	oldest := release.NewVersion(1, t.kubeadm.Minor()-1, 0)
	if t.kubeadm.Prerelease() != "" {
		oldest = release.NewVersion(1, oldest.Minor()-1, 0)
	}
	if t.k8s.Cmp(oldest) < 0 {
		return hint.Errorf("kubeadm %s refuses Kubernetes %s: the oldest that it installs is %s", t.kubeadm, t.k8s, oldest).
			Hint("leave out --kubeadm, or give one of the same minor")
	}
	if !t.k8s.SameMinor(t.kubeadm) && t.k8s.Cmp(t.kubeadm) > 0 {
		r.note("kubeadm %s lists images for the newer Kubernetes %s, but upstream does not support such a cluster", t.kubeadm, t.k8s)
	}
	return nil
}
