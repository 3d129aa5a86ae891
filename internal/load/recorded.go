package load

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/load/record"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/resolver"
)

// This file says what the node's record asks of it.

// Recorded is what the current bundles ask of a node.
type Recorded struct {
	// Lock is nil if no bundle is recorded. Filter has the choices that Kubernetes' bundle was loaded with.
	Lock    *lock.Lock
	Filter  verdict.Filter
	Bundles []lock.Identity
	// Missed has the names of the bundles whose last load the record lacks.
	Missed []string

	hasControlPlane bool
}

// ReadRecorded takes a version to mean the last bundle that has it, and just that step of it.
func ReadRecorded(ctx context.Context, rt runtime.Runtime, stateDir string, versions []string) (*Recorded, error) {
	store := record.Of(stateDir, rt)
	r, err := store.Read()
	if err != nil {
		return nil, err
	}
	claims, err := rt.Claims(ctx)
	if err != nil {
		return nil, err
	}

	recorded := &Recorded{Missed: r.Missed(claims)}

	var all []lock.Given
	for _, load := range loadsFor(r, versions) {
		l, err := store.LockOf(load)
		if err != nil {
			return nil, err
		}
		all = append(all, lock.Given{File: "the loaded bundle " + load.String(), Lock: l})
		recorded.add(load, l)
	}
	if len(all) == 0 {
		return recorded, nil
	}

	merged, err := mergeLoads(all, loadsFor(r, versions))
	if _, isConflict := errors.AsType[*lock.ConflictError](err); isConflict {
		return nil, hint.Wrap(err).
			Hint("load the two together, once they have the same image; or remove one with `imgprep prune --all`")
	}
	if err != nil {
		return nil, err
	}

	if merged.AddOnsOnly() && slices.ContainsFunc(claims, isUnclaimedKubernetes) {
		recorded.Missed = set.Add(recorded.Missed, lock.ClusterName)
	}
	if only, err := merged.Only(versions); err == nil && (len(versions) == 0 || !merged.AddOnsOnly()) {
		recorded.Lock = only
	}
	return recorded, nil
}

// isUnclaimedKubernetes is true for one of kubeadm's images that an earlier release loaded.
func isUnclaimedKubernetes(claim runtime.Claim) bool {
	return len(claim.Bundles) == 0 && ref.Split(claim.Name).Program() == "kube-proxy"
}

// add keeps the role worker only while each bundle of Kubernetes was loaded as that.
func (r *Recorded) add(load record.Load, l *lock.Lock) {
	r.Bundles = append(r.Bundles, load.Identity)
	if l.AddOnsOnly() {
		return
	}

	r.hasControlPlane = r.hasControlPlane ||
		!strings.EqualFold(cmp.Or(load.Role, string(l.Role)), string(resolver.Worker))
	r.Filter = verdict.Filter{Role: string(resolver.Worker), ImageRepository: load.ImageRepository, Pulls: load.Pulled}
	if r.hasControlPlane {
		r.Filter.Role = ""
	}
}

func mergeLoads(all []lock.Given, loads []record.Load) (*lock.Lock, error) {
	for i, load := range loads {
		narrowed, err := all[i].Without(load.Exclude, load.Accept).Only(load.Kubernetes)
		if err != nil {
			return nil, err
		}
		all[i].Lock, all[i].ID = narrowed, load.ID
	}
	return lock.Merge(all)
}

// loadsFor returns the current loads. An earlier one stands in for those of its name if only it has the versions.
func loadsFor(r *record.Record, versions []string) []record.Load {
	current := r.Current()
	hasVersions := func(load record.Load) bool { return lock.HasVersions(load.Kubernetes, versions) }

	for _, earlier := range slices.Backward(r.Loads) {
		isOfName := func(load record.Load) bool { return load.Name == earlier.Name }
		isServed := slices.ContainsFunc(current, func(load record.Load) bool {
			return isOfName(load) && hasVersions(load)
		})
		if hasVersions(earlier) && !isServed {
			current = append(slices.DeleteFunc(current, isOfName), earlier)
		}
	}
	return current
}

// DoubtsOfRecord has one for each name in Missed.
func DoubtsOfRecord(missed []string) (doubts []lock.Doubt) {
	for _, name := range missed {
		doubts = append(doubts, lock.Doubt{
			Subject: "Bundle/" + name, What: "the record of loads lacks the last load of the bundle " + name,
			Fix: "load that bundle again, or give the --state-dir that its load had",
		})
	}
	return doubts
}
