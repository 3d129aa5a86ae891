package resolver

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// The prefixes with which kubeadm names the bucket that a build is published in.
const (
	releaseBucket = "release/"
	ciBucket      = "ci/"
	ciCrossBucket = "ci-cross/"
)

var (
	// bareMinorPattern matches a version without a patch, such as 1.34.
	bareMinorPattern = regexp.MustCompile(`^v?(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})$`)
	// packagePattern matches a version with the revision of upstream's deb or rpm, such as 1.34.3-1.1 or 1.18.20-0.
	packagePattern = regexp.MustCompile(`^(v?\d+\.\d+\.\d+)-(\d\.1|0\d?|150500\.\d\.1)` +
		`(\.(x86_64|amd64|aarch64|arm\w*|ppc64\w*|s390x))?$`)
	// labelPattern matches the versions that kubeadm looks up online, such as stable-1.34.
	labelPattern = regexp.MustCompile(`^([a-z-]+/)?(stable|latest)(-[\d.]+)?$`)
)

// build is a Kubernetes version as kubeadm takes it.
type build struct {
	kubernetes release.Version
	bucket     string // ciBucket or ciCrossBucket, or empty for a release
}

// tag returns the tag of the four kube images. A tag cannot hold a plus sign.
func (b build) tag() string {
	return strings.ReplaceAll(b.kubernetes.String(), "+", "_")
}

// parseBuild reads a version as kubeadm does.
func parseBuild(s string) (build, error) {
	if labelPattern.MatchString(s) {
		return build{}, hint.Errorf("%q is a label that only the internet can resolve", s).
			Hint("give a version, such as %s", release.Known().Last)
	}

	bucket, rest := cutBucket(s)

	version, err := release.ParseVersion(rest)
	if err != nil {
		return build{}, hint.Wrap(err).Hint("write it as vMAJOR.MINOR.PATCH")
	}

	return build{kubernetes: version, bucket: bucket}, nil
}

func cutBucket(s string) (bucket, rest string) {
	for _, bucket := range []string{ciBucket, ciCrossBucket} {
		if rest, ok := strings.CutPrefix(s, bucket); ok {
			return bucket, rest
		}
	}

	return "", strings.TrimPrefix(s, releaseBucket)
}

func parseBareMinor(s string) (major, minor uint64, ok bool) {
	match := bareMinorPattern.FindStringSubmatch(s)
	if match == nil {
		return 0, 0, false
	}

	// The pattern admits only numbers that fit.
	major, _ = strconv.ParseUint(match[1], 10, 64)
	minor, _ = strconv.ParseUint(match[2], 10, 64)

	return major, minor, true
}

// parseRequested reads a version of the request. Unlike one in a config, it may be a bare minor.
func (r *resolution) parseRequested(s string) (build, error) {
	s = strings.TrimSpace(s)
	if !r.req.AsKubeadm {
		s = strings.TrimPrefix(s, "V") // kubeadm itself refuses a capital V.
	}

	if match := packagePattern.FindStringSubmatch(s); match != nil && !r.req.AsKubeadm {
		r.plan.note("%s is taken as the package of %s", s, match[1])
		s = match[1]
	}

	major, minor, isBareMinor := parseBareMinor(s)
	if !isBareMinor {
		return parseBuild(s)
	}

	// A config that names a patch of this minor says more than the request does.
	inFile, ok := r.configBuild()
	if ok && !r.config.IsLive && inFile.kubernetes.Major() == major && inFile.kubernetes.Minor() == minor {
		return inFile, nil
	}

	newest, ok := release.NewestPatch(major, minor)
	if !ok {
		err := hint.Errorf("no patch of %d.%d is in imgprep's table of releases, which spans %s",
			major, minor, release.Known())

		return build{}, err.
			Hint("give the full version, with --kubeadm PATH or --fetch-kubeadm so that its own kubeadm is asked")
	}

	r.plan.note("%s is taken as %s, the newest patch that imgprep knows", s, newest)

	return build{kubernetes: newest}, nil
}

// requestedKubeadm reads the request's kubeadm version, which must be set.
func (r *resolution) requestedKubeadm() (release.Version, error) {
	requested, err := r.parseRequested(r.req.Kubeadm)
	if err != nil {
		return release.Version{}, hint.Errorf("kubeadm's version: %w", err)
	}

	return requested.kubernetes, nil
}

// configBuild returns the config's kubernetesVersion, if that is an exact version.
func (r *resolution) configBuild() (build, bool) {
	inFile, err := parseBuild(r.config.KubernetesVersion.Text())

	return inFile, err == nil
}
