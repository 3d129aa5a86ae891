package lock

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file takes a part of a lock, with its digests.

// isVersion takes 1.34 for any of its patches.
func isVersion(own, wanted string) bool {
	own, wanted = strings.TrimPrefix(own, "v"), strings.TrimPrefix(strings.ToLower(wanted), "v")
	return own == wanted || (strings.Count(wanted, ".") == 1 && strings.HasPrefix(own, wanted+"."))
}

// HasVersions reports whether each wanted version of Kubernetes is among a lock's own.
func HasVersions(own, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(version string) bool {
		return !slices.ContainsFunc(own, func(candidate string) bool { return isVersion(candidate, version) })
	})
}

// Only returns the lock for some steps of its upgrade path, or with no version for all. Add-ons are in every step.
func (l *Lock) Only(versions []string) (*Lock, error) {
	if !HasVersions(l.Kubernetes, versions) {
		return nil, hint.Errorf("--k8s %s is not among the versions of the bundle for %s",
			strings.Join(versions, ", "), l.Subject()).Hint("give one of those, or leave out --k8s")
	}
	if len(versions) == 0 {
		return l, nil
	}

	isWanted := func(own string) bool {
		return slices.ContainsFunc(versions, func(wanted string) bool { return isVersion(own, wanted) })
	}
	only := *l
	only.Kubernetes, only.Kubeadm = nil, nil
	for i, version := range l.Kubernetes {
		if isWanted(version) {
			only.Kubernetes, only.Kubeadm = append(only.Kubernetes, version), append(only.Kubeadm, l.Kubeadm[i])
		}
	}
	only.Images = slices.DeleteFunc(slices.Clone(l.Images), func(e Entry) bool {
		return len(e.Kubernetes) > 0 && !slices.ContainsFunc(e.Kubernetes, isWanted)
	})
	return &only, nil
}

// Without leaves out the add-ons and the doubts that match patterns which have been checked.
func (l *Lock) Without(exclude, accept []string) *Lock {
	excluded, _ := ref.ParsePatterns(exclude)
	accepted, _ := ref.ParsePatterns(accept)

	without := *l
	without.Request.Exclude = set.Add(l.Request.Exclude, exclude...)
	without.Images = slices.DeleteFunc(slices.Clone(l.Images), func(e Entry) bool {
		return !e.IsOfKubernetes() && excluded.Match(e.Name)
	})
	without.Doubts = slices.DeleteFunc(slices.Clone(l.Doubts), func(d Doubt) bool {
		return d.IsAcceptedBy(accepted...)
	})
	return &without
}
