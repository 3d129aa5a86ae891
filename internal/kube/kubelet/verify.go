package kubelet

// This file follows MustAttemptImagePull in Kubernetes' pkg/kubelet/images/pullmanager, as of 1.34.3, 1.35.12, 1.36.0
// and 1.37.3. With it, a kubelet pulls an image that is there, to verify that the pod may have it.

import (
	"maps"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/release"
)

const verificationGate = "KubeletEnsureSecretPulledImages"

// The values of imagePullCredentialsVerificationPolicy, but for the default.
const (
	neverVerify       = "NeverVerify"
	alwaysVerify      = "AlwaysVerify"
	verifyAllButThese = "NeverVerifyAllowlistedImages"
)

// generation is the releases that verify alike.
type generation int

const (
	// alpha, before 1.35, verifies only with the feature gate.
	alpha generation = iota
	// normalizing, 1.35, records a repository in full. An exact entry of its allowlist matches no tag.
	normalizing
	// literal, from 1.36, takes a repository as the pod writes it, in its records and in its allowlist.
	literal
)

func generationOf(version string) (g generation, known bool) {
	v, err := release.ParsePackaged(version)
	switch {
	case err != nil:
		return 0, false
	case v.Minor() < 35:
		return alpha, true
	case v.Minor() == 35:
		return normalizing, true
	default:
		return literal, true
	}
}

// Verifier tells which loaded images a node's kubelet pulls all the same.
type Verifier struct {
	Settings Settings
	Pulls    Pulls
	// Version is the kubelet's, and Planned are those that the node is to run. With neither, it may be any.
	Version string
	Planned []string
}

// Image is one that the runtime has.
type Image struct {
	// ID is hex.
	ID string
	// Names are all that the runtime lists it by.
	Names []string
}

// Pull is why a kubelet pulls an image that is there.
type Pull struct {
	// Record is the file that makes it do so, and Why is what that says. Both are empty if the policy does.
	Record, Why string
	// IsUnderWay: the record is of a pull that the running kubelet has begun, and goes when that fails.
	IsUnderWay bool
}

// Pulled reports whether the kubelet pulls an image for a pod that names it so, and has no pull secret.
func (v Verifier) Pulled(name string, img Image) (pull Pull, isPulled bool) {
	for _, g := range v.generations() {
		if pull, isPulled = v.pulledBy(g, name, img); isPulled {
			break
		}
	}
	return pull, isPulled
}

// generations returns the kubelet's own, and those that it is to be upgraded to.
func (v Verifier) generations() []generation {
	own, isKnown := generationOf(v.Version)
	if !isKnown {
		own = normalizing // Only a kubelet that verifies leaves records, or takes a policy.
	}

	var planned []generation
	for _, version := range v.Planned {
		if g, known := generationOf(version); known {
			planned = append(planned, max(g, own))
		}
	}

	switch {
	case isKnown:
		return append(planned, own)
	case len(planned) > 0:
		return planned
	default:
		return []generation{normalizing, literal}
	}
}

func (v Verifier) pulledBy(g generation, name string, img Image) (Pull, bool) {
	if !v.Settings.verifies(g) {
		return Pull{}, false
	}

	repository := ref.Split(ref.Full(name)).Repo
	if g == literal {
		repository = ref.Split(name).Repo
	}

	r, isFinished := v.Pulls.finished(img)
	if !isFinished {
		r = v.unfinished(name, img)
	}

	switch {
	case r.isDamaged:
		return Pull{Record: r.path, Why: "the record of its pull is damaged"}, true
	case v.Settings.exempts(g, name) || r.Credentials[repository].AnyPod:
		return Pull{}, false
	case v.Settings.verifiesLoadedImages():
		return Pull{}, true
	case isFinished:
		return Pull{Record: r.path, Why: r.explain(repository)}, true
	case r.path != "":
		return Pull{Record: r.path, Why: "a pull of it is " +
			"still in progress", IsUnderWay: v.Settings.ranAt(r.written)}, true
	default:
		return Pull{}, false
	}
}

// finished looks for the ID as containerd and Docker give it, and as CRI-O does.
func (p Pulls) finished(img Image) (r record, found bool) {
	if r, found = p.pulled[fileName("sha256:"+img.ID)]; !found {
		r, found = p.pulled[fileName(img.ID)]
	}
	return r, found
}

// unfinished also finds a pull that was cut off under another name of the image. At its start, the kubelet turns
// that into a record for the image's ID.
func (v Verifier) unfinished(name string, img Image) record {
	for _, written := range []string{name, strings.TrimSuffix(name, ":latest")} {
		if r, found := v.Pulls.pulling[fileName(written)]; found {
			return r
		}
	}

	for _, other := range img.Names {
		if r, found := v.Pulls.pulling[fileName(other)]; found && !r.isDamaged && !v.Settings.ranAt(r.written) {
			return r
		}
	}
	return record{}
}

// explain says why a finished pull does not serve a pod that has no secret.
func (r record) explain(repository string) string {
	used := r.Credentials[repository]
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(r.Credentials)), func(s string) bool { return s == repository })

	switch {
	case len(used.Secrets) > 0:
		return "it was pulled with the secret " + used.Secrets[0].String() + ", and is pulled again for each pod " +
			"without that secret"
	case len(used.ServiceAccounts) > 0:
		return "it was pulled for the service account " + used.ServiceAccounts[0].String() + ", and is pulled again " +
			"for any other account"
	case len(others) > 0:
		return "it was pulled from " + strings.Join(others, " and ") + ", and not from " + repository
	default:
		return "a pull of it was interrupted"
	}
}

func (o object) String() string { return o.Namespace + "/" + o.Name }

// verifies reports whether the feature gate is on. A kubelet takes a policy only then.
func (k Settings) verifies(g generation) bool {
	if isOn, isSet := k.gates[verificationGate]; isSet {
		return isOn
	}
	if g == alpha {
		return k.gates["AllAlpha"] || k.VerificationPolicy != ""
	}

	isOn, isSet := k.gates["AllBeta"]
	return isOn || !isSet
}

func (k Settings) verifiesLoadedImages() bool {
	return k.VerificationPolicy == alwaysVerify || k.VerificationPolicy == verifyAllButThese
}

// exempts reports whether the policy lets any pod have an image, whoever pulled it.
func (k Settings) exempts(g generation, name string) bool {
	isListed := slices.ContainsFunc(k.Allowlist, func(pattern string) bool {
		if prefix, isWildcard := strings.CutSuffix(pattern, "/*"); isWildcard {
			return strings.HasPrefix(name, prefix+"/")
		}
		return g == literal && pattern == ref.Split(name).Repo
	})
	return k.VerificationPolicy == neverVerify || (k.VerificationPolicy == verifyAllButThese && isListed)
}

// PullsAgain reports whether the policy alone has a kubelet of some release pull a loaded image.
// names are the image's full name and the pods' spellings.
func (k Settings) PullsAgain(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, isPulled := Verifier{Settings: k}.Pulled(name, Image{})
		return isPulled
	})
}
