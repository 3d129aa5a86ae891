package load

// This file refuses the prunes that would take what the user most likely needs.

import (
	"context"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/resolver"
)

// requireLoaded keeps the earlier images until those that replace them are on the node. A delta also needs their
// layers.
func requireLoaded(ctx context.Context, rt runtime.Runtime, keep []*lock.Lock, obsolete []runtime.OwnedName) error {
	if len(obsolete) == 0 {
		return nil
	}
	return checkLoaded(ctx, rt, keep, obsolete)
}

func checkLoaded(ctx context.Context, rt runtime.Runtime, keep []*lock.Lock, obsolete []runtime.OwnedName) error {
	arch := rt.Info().Arch
	ids := lockedIDs(keep, arch)
	for _, l := range keep {
		if !slices.Contains(l.Arch, arch) {
			return hint.Errorf("%s is for %s, and this node is %s", describe(l), strings.Join(l.Arch, " and "), arch).
				Hint("name the bundles that are loaded on this node")
		}

		for _, name := range namesOnceLoaded(l, rt, obsolete) {
			stored, err := rt.Lookup(ctx, name)
			if err != nil {
				return err
			}
			if stored == nil || stored.Incomplete || !slices.Contains(ids[name], stored.ID) {
				return hint.Errorf("%s is not loaded: the node lacks its %s", describe(l), name).
					Hint("run `imgprep load` with it first; until then, the node needs the images that " +
						"prune would remove")
			}
		}
	}
	return nil
}

func describe(l *lock.Lock) string {
	if l.Since != nil {
		return "the delta for " + l.Subject()
	}
	return "the bundle for " + l.Subject()
}

// lockedIDs returns the IDs that a runtime may give each name. Where two locks differ on a tag, either will do.
func lockedIDs(locks []*lock.Lock, arch string) map[string][]string {
	ids := map[string][]string{}
	for _, l := range locks {
		for _, entry := range l.Images {
			if platform, isBuilt := entry.For(arch); isBuilt {
				name := ref.Split(entry.Name).Key()
				ids[name] = append(ids[name], platform.Config.Hex, platform.Manifest.Hex, entry.Digest.Hex)
			}
		}
	}
	return ids
}

// namesOnceLoaded returns the names that show that a lock is loaded: those that every node needs, and those whose
// earlier version would go, such as etcd on a control-plane node. The node's own sandbox image never goes.
func namesOnceLoaded(l *lock.Lock, rt runtime.Runtime, obsolete []runtime.OwnedName) []string {
	going := map[string]bool{}
	for _, owned := range obsolete {
		going[ref.Split(owned.Name).Program()] = true
	}

	var names []string
	for _, entry := range l.Images {
		name := ref.Split(entry.Name)
		_, isBuilt := entry.For(rt.Info().Arch)
		canBeLoaded := isBuilt && (name.Digest == "" || rt.Capabilities().DigestNames)

		isOnEveryNode := entry.Required && entry.Component.RunsOn(resolver.Worker)
		isSuccessor := going[name.Program()] && entry.Component != resolver.Sandbox
		if canBeLoaded && (isOnEveryNode || isSuccessor) {
			names = append(names, name.Key())
		}
	}
	return names
}

// refuseLossOfKubernetes is for bundles that all have only add-ons, and so do not say which release is in use.
func refuseLossOfKubernetes(keep []*lock.Lock, obsolete []runtime.OwnedName) error {
	isOrdinary := func(l *lock.Lock) bool { return !l.AddOnsOnly() }
	if len(keep) == 0 || slices.ContainsFunc(keep, isOrdinary) {
		return nil
	}

	for _, owned := range obsolete {
		if resolver.ComponentOf(owned.Name) != resolver.Extra {
			return hint.Errorf("only add-ons would be kept, and Kubernetes' own %s would be removed", owned.Name).
				Hint("name the bundle or lock of Kubernetes too, as in `imgprep prune bundle.tar addons.tar`")
		}
	}
	return nil
}

// refuseNewerRelease is for a bundle that was only assumed. Naming it goes back to its release on purpose.
func refuseNewerRelease(assumed string, keep []*lock.Lock, obsolete []runtime.OwnedName) error {
	if assumed == "" || keep[0].AddOnsOnly() {
		return nil
	}

	versions := keep[0].Kubernetes
	newest, err := release.ParseVersion(versions[len(versions)-1])
	if err != nil {
		return err
	}

	for _, owned := range obsolete {
		name := ref.Split(owned.Name)
		version, err := release.ParseVersion(strings.ReplaceAll(name.Tag, "_", "+"))
		isKubernetes := slices.Contains([]string{"kube-proxy", "kube-apiserver"}, name.Program())

		if isKubernetes && err == nil && version.Cmp(newest) > 0 {
			return hint.Errorf("%s is for Kubernetes %s, and the newer %s would be removed", assumed, newest, name).
				Hint("name the bundles to keep, as in `imgprep prune new.tar`")
		}
	}
	return nil
}
