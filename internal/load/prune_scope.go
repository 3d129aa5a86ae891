package load

import (
	"maps"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/load/record"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/resolver"
)

// This file keeps a prune within the names of its bundles.

// scope tells which of imgprep's names a prune may remove. The runtime's claims decide that. The record can only spare
// more, so it may be lost or behind.
type scope struct {
	keep   []*lock.Lock
	isAll  bool
	claims []runtime.Claim
	record *record.Record
}

func (s scope) has(bundle string) bool {
	return s.isAll || slices.ContainsFunc(s.keep, func(l *lock.Lock) bool { return l.Name() == bundle })
}

// spared returns the names that belong to other bundles, and those that may.
func (s scope) spared(owned []runtime.OwnedName) (others, unclaimed []string) {
	isOther := func(bundle string) bool { return !s.has(bundle) }
	isClaimed := map[string]bool{}
	for _, claim := range s.claims {
		isClaimed[claim.Name] = len(claim.Bundles) > 0
		if slices.ContainsFunc(slices.Collect(maps.Keys(claim.Bundles)), isOther) {
			others = append(others, claim.Name)
		}
	}
	for _, load := range s.record.Loads {
		for _, img := range load.Images {
			if isOther(load.Name) {
				others = append(others, img.Name)
			}
		}
	}

	for _, name := range owned {
		if !isClaimed[name.Name] && !s.isAll && !isID(name.Name) && !s.adopts(ref.Split(name.Name)) {
			unclaimed = append(unclaimed, name.Name)
		}
	}
	return others, unclaimed
}

// adopts takes a name that an earlier release loaded for one of these bundles', if they have its successor. Such
// a release gave no bundle a name of its own.
func (s scope) adopts(name ref.Name) bool {
	isOfKubernetes := kubeadm.IsUpstream(name) && resolver.ComponentOf(name.String()) != resolver.Extra
	return slices.ContainsFunc(s.keep, func(l *lock.Lock) bool {
		isSuccessor := func(e lock.Entry) bool { return ref.Split(e.Name).Repo == name.Repo }
		isOwn := !l.AddOnsOnly() || (l.Name() == lock.AddOnsName && !isOfKubernetes)
		return isOwn && (isOfKubernetes || slices.ContainsFunc(l.Images, isSuccessor))
	})
}

// released returns the claims that end, on names that stay for another bundle. That one's prune can then remove them.
func (s scope) released(kept []record.Load) (changes []runtime.Claim) {
	holds := map[[2]string]bool{}
	for _, load := range kept {
		for _, img := range load.Images {
			holds[[2]string{load.Name, img.Name}] = true
			for _, id := range img.IDs {
				holds[[2]string{load.Name, "sha256:" + id}] = true
				holds[[2]string{load.Name, ref.Split(img.Name).At("sha256:" + id)}] = true
			}
		}
	}

	for _, claim := range s.claims {
		ended := map[string]int{}
		for bundle := range claim.Bundles {
			if s.has(bundle) && !holds[[2]string{bundle, claim.Name}] {
				ended[bundle] = 0
			}
		}
		if len(ended) > 0 && len(ended) < len(claim.Bundles) {
			changes = append(changes, runtime.Claim{Name: claim.Name, Bundles: ended})
		}
	}
	return changes
}
