package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file lets a lock stand in for the inputs that need not, or cannot, be read.

// isBareLock reports whether the request is the lock's, unchanged. Its inputs are then read as far as they are
// present, so that a lock travels without its files, and still goes stale beside them.
func (in *Inputs) isBareLock() bool {
	return in.Origin == FromLock && !in.HasFlags() && in.onlyReadsLock()
}

func isPresent(path string) bool { return path != input.StdinPath && input.Exists(path) }

// skips reports whether an input of add-ons is left to the lock, because one of its paths is absent.
func (in *Inputs) skips(paths ...string) bool {
	isAbsent := in.isBareLock() && slices.ContainsFunc(paths, func(path string) bool { return !isPresent(path) })
	in.unread.addOns = in.unread.addOns || isAbsent
	return isAbsent
}

// LockServes reports whether the lock is the plan, with nothing to render or resolve: none of its inputs is
// present, or they have the digest that it records.
func (in *Inputs) LockServes(ctx context.Context) bool {
	switch {
	case in.Lock == nil || in.HasFlags():
		return false
	case in.isBareLock() && !slices.ContainsFunc(in.Settings.ImagePaths(), isPresent):
		return true
	case in.Lock.Inputs == "":
		return false
	case in.isBareLock(): // Its request has no inline values, so only the files are compared.
		files, _, _ := strings.Cut(in.Lock.Inputs, inlineMark)
		return in.digest(ctx) == files
	default:
		return in.options.Purpose == JudgeByLock && in.repeatsLocksRequest() && in.digest(ctx) == in.Lock.Inputs
	}
}

// inDoubt returns the lock as the plan, for inputs that are present and cannot be read on this host.
func (in *Inputs) inDoubt(cause error) *Result {
	draft := *in.Lock
	draft.AddDoubts(lock.Doubt{
		What: fmt.Sprintf("cannot tell whether the files beside %s still match it: %v", in.LockPath, cause),
		Fix: "run `imgprep lock --keep` where it works; to check against the lock alone, give --bundle " +
			hint.Path(in.LockPath),
	})
	return &Result{Inputs: in, Plan: draft.Plan(), Draft: &draft}
}

func (in *Inputs) repeatsLocksRequest() bool {
	stored := in.storedSettings()
	stored.Source, stored.Name = in.Lock.Request.Source, in.Lock.Request.Name

	now, _ := json.Marshal(stored) // Settings hold only text and switches.
	locked, _ := json.Marshal(in.Lock.Request)
	return bytes.Equal(now, locked)
}

// addUnread completes a draft with the lock's word on the inputs that were not read.
func (in *Inputs) addUnread(draft *lock.Lock) {
	draft.Request = in.Lock.Request
	if in.unread.config {
		draft.Kubernetes, draft.Kubeadm = in.Lock.Kubernetes, in.Lock.Kubeadm
	}
	if in.unread.addOns {
		draft.Charts, draft.Inputs = set.Add(in.Lock.Charts, draft.Charts...), in.Lock.Inputs
		draft.Followed = in.Lock.Followed
		draft.Controllers = in.Lock.Controllers
		in.addUnreadArtifacts(draft)
	}
	if in.unread.config || in.unread.addOns { // A doubt does not say which input it came from.
		isFoundAgain := func(locked lock.Doubt) bool { // An older lock words the way out in another way.
			isSame := func(now lock.Doubt) bool { return now.What == locked.Reworded().What }
			return locked.Subject == lock.FileName && slices.ContainsFunc(draft.Doubts, isSame)
		}
		draft.AddDoubts(slices.DeleteFunc(slices.Concat(in.Lock.Doubts, in.Lock.Accepted), isFoundAgain)...)
	}

	for _, locked := range in.Lock.Images {
		isUnread := (in.unread.addOns && locked.IsAddOn()) || (in.unread.config && locked.IsOfKubernetes())
		if !isUnread {
			continue
		}

		if now, isPlanned := draft.Find(locked.Name); isPlanned {
			locked.Required = locked.Required || now.Required
			locked.HasPullSecret = locked.HasPullSecret || now.HasPullSecret
			locked.Spellings = set.Add(locked.Spellings, now.Spellings...)
			locked.PulledAlwaysBy = set.Add(locked.PulledAlwaysBy, now.PulledAlwaysBy...)
			draft.Images = slices.DeleteFunc(draft.Images, func(e lock.Entry) bool { return e.Name == locked.Name })
		}
		draft.Images = append(draft.Images, locked)
	}
	draft.Sort()
}

func (in *Inputs) addUnreadArtifacts(draft *lock.Lock) {
	for _, locked := range in.Lock.Artifacts {
		if _, isPlanned := draft.Find(locked.Name); !isPlanned {
			draft.Artifacts = append(draft.Artifacts, locked)
		}
	}
}
