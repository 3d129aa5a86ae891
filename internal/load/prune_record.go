package load

import (
	"context"
	"slices"
	"time"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/load/record"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/runtime"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// This file makes the bundles that a prune keeps the only ones of their names in the node's record.

// kept is a bundle that stays.
type kept struct {
	// given is its lock. onNode has just the versions that stay, under the names that the node has.
	given, onNode *lock.Lock
}

// asLoad keeps what the record says of the bundle. One that it lacks was loaded by an earlier release, or the record
// was lost, and becomes current.
func (k kept) asLoad(r *record.Record, state *node.State, serial int) record.Load {
	load := record.Load{Identity: k.given.Identity(), Serial: serial, Time: time.Now().UTC().Truncate(time.Second)}
	i := slices.IndexFunc(r.Loads, func(other record.Load) bool { return other.Identity == load.Identity })
	if i >= 0 {
		load = r.Loads[i]
	}

	before := load
	load.Kubernetes, load.Images, load.Finished = versionsOf(k.onNode), nil, true
	for _, entry := range k.onNode.Images {
		name := ref.Split(entry.Name).Key()
		platform, isBuilt := entry.For(state.Arch)
		img := record.Image{Name: name, IDs: []string{platform.Config.Hex, platform.Manifest.Hex, entry.Digest.Hex}}

		_, wasLoaded := before.Find(name)
		stored, _ := state.FindListed(name)
		if isBuilt && (wasLoaded || slices.Contains(img.IDs, stored.ID)) {
			load.Images = append(load.Images, img)
		}
	}
	return load
}

// recordPrune comes before any name goes, and its claims after the record, so that a kill leaves the two in step.
func recordPrune(ctx context.Context, rt runtime.Runtime, store record.Store, s scope, keep []kept, state *node.State) (
	warnings []string, err error,
) {
	serial := s.record.NextSerial(s.claims)
	var loads []record.Load
	for _, k := range keep {
		loads = append(loads, k.asLoad(s.record, state, serial))
	}

	err = store.Update(ctx, func(r *record.Record, keepLock func(*lock.Lock) string) {
		r.Loads = slices.DeleteFunc(r.Loads, func(load record.Load) bool { return s.has(load.Name) })
		for i, load := range loads {
			load.Lock = keepLock(keep[i].given)
			r.Put(load)
			r.Serials[load.Name] = serial
		}
		for _, name := range slices.DeleteFunc(r.Missed(s.claims), func(name string) bool { return !s.has(name) }) {
			r.Serials[name] = serial
		}
		slices.SortStableFunc(r.Loads, func(a, b record.Load) int { return a.Serial - b.Serial })
	})
	if err != nil {
		warnings = append(warnings, notRecorded(err))
	}

	if err := claimAll(ctx, rt, loads, serial); err != nil {
		return nil, err
	}
	if s.claims, err = rt.Claims(ctx); err != nil {
		return nil, err
	}
	return warnings, rt.Reclaim(ctx, s.released(loads))
}

// refuseEarlierBundle is for a bundle that was only assumed. Naming it goes back to it on purpose.
func refuseEarlierBundle(assumed string, keep []kept, s scope) error {
	if assumed == "" {
		return nil
	}

	own := keep[0].given.Identity()
	if slices.Contains(s.record.Missed(s.claims), own.Name) {
		return hint.Errorf("the record of loads cannot tell whether %s is the last bundle named %s", assumed, own.Name).
			Hint("name the bundles to keep, as in `imgprep prune new.tar`")
	}

	current := slices.DeleteFunc(s.record.Current(), func(load record.Load) bool { return load.Name != own.Name })
	if len(current) == 0 || slices.ContainsFunc(current, func(load record.Load) bool { return load.ID == own.ID }) {
		return nil
	}
	return hint.Errorf("%s is %s, and %s was loaded last", assumed, own, current[len(current)-1].Identity).
		Hint("name the bundles to keep, as in `imgprep prune new.tar`")
}

// asLoaded returns the locks without the add-ons that their loads left out. Those do not have to be on the node.
func asLoaded(keep []kept, r *record.Record) (locks []*lock.Lock) {
	for _, k := range keep {
		l, own := k.onNode, k.given.Identity()
		for _, load := range r.Loads {
			if load.Identity == own {
				l = l.Without(load.Exclude, nil)
			}
		}
		locks = append(locks, l)
	}
	return locks
}
