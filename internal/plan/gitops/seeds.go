package gitops

import (
	"maps"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// This file decides which seeds and installs count.

// Seed is a file, a chart or a kustomization that the user has given, as it reads by itself.
type Seed struct {
	// Root is the path that the user gave, and Path is that or lies below it.
	Root, Path string
	// Mark is the real path of the file, or of the chart's directory, that an install would read for it.
	Mark string
	Scan addon.Scan
	// IsSuperseded is set by Follow if an install reads it, with the values and the patches that the cluster has.
	IsSuperseded bool

	// isNamedFile: the user gave just this file, so no other seed supersedes it.
	isNamedFile bool
	roots       []*install
	referenced  []*object
}

// branch is the installs that a seed leads to, and what they read.
type branch struct {
	seed     *Seed
	installs []*install
	reads    map[string]bool
}

func branchOf(seed *Seed, roots []*install) (branch, error) {
	b := branch{seed: seed, reads: map[string]bool{}}
	seen := map[*install]bool{}

	for depth := 1; len(roots) > 0; depth++ {
		var next []*install
		for _, i := range roots {
			if seen[i] {
				continue
			}
			if depth > maxDepth {
				return b, i.node.Errorf("%s is nested beyond the limit of %d levels", i, maxDepth).
					Hint("look for an object that installs a renamed copy of itself")
			}
			seen[i], b.installs = true, append(b.installs, i)
			if i.outcome != nil {
				next = append(next, i.outcome.children...)
				for _, path := range i.outcome.read {
					b.reads[path] = true
				}
			}
		}
		roots = next
	}
	return b, nil
}

// branch starts from the one install that reads the seed itself, if there is one, as after `flux bootstrap`. That
// gives the seed's other installs again, as the cluster has them.
func (s *Seed) branch() (branch, error) {
	whole, err := branchOf(s, s.roots)
	if err != nil || !whole.reads[s.Mark] {
		return whole, err
	}
	for _, root := range s.roots {
		if b, err := branchOf(s, []*install{root}); err == nil && b.reads[s.Mark] {
			return b, nil
		}
	}
	return whole, nil
}

// live returns the installs of the seeds that no other seed leads to, and marks the superseded seeds.
func (f *follower) live() ([]*install, error) {
	var open []branch
	readsItself := map[*Seed]bool{}
	for _, seed := range f.seeds {
		b, err := seed.branch()
		if err != nil {
			return nil, err
		}
		if len(b.installs) > 0 {
			open, readsItself[seed] = append(open, b), b.reads[seed.Mark]
		}
	}

	var live []*install
	reads := map[string]bool{}
	for len(open) > 0 {
		for _, b := range outermost(open) {
			live = append(live, b.installs...)
			maps.Copy(reads, b.reads)
			open = slices.DeleteFunc(open, func(other branch) bool { return other.seed == b.seed })
		}
		open = slices.DeleteFunc(open, func(b branch) bool { return reads[b.seed.Mark] && !b.seed.isNamedFile })
	}
	for _, seed := range f.seeds {
		seed.IsSuperseded = reads[seed.Mark] && (!seed.isNamedFile || readsItself[seed])
	}

	if len(live) > maxInstalls {
		return nil, tooMany()
	}
	return live, nil
}

func tooMany() error {
	return hint.Errorf("%w: Flux or Argo CD would install more than %d things", errLimit, maxInstalls).
		Hint("give one cluster's directory at a time")
}

// outermost returns the branches whose seeds no other reads. If they all read each other, it takes the first.
func outermost(open []branch) []branch {
	isRead := map[string]bool{}
	for _, b := range open {
		for path := range b.reads {
			isRead[path] = isRead[path] || path != b.seed.Mark
		}
	}
	found := slices.DeleteFunc(slices.Clone(open), func(b branch) bool { return isRead[b.seed.Mark] })
	if len(found) == 0 {
		return []branch{open[0]}
	}
	return found
}

// refuseCycles allows an object to install itself, since that is how both controllers are bootstrapped.
func (f *follower) refuseCycles(live []*install) error {
	isDone := map[*install]bool{}

	var visit func(path []*install) error
	visit = func(path []*install) error {
		last := path[len(path)-1]
		for _, child := range last.outcome.children {
			var err error
			if start := slices.Index(path, child); start >= 0 {
				err = f.refuseCycle(path[start:])
			} else if !isDone[child] {
				err = visit(append(path, child))
			}
			if err != nil {
				return err
			}
		}
		isDone[last] = true
		return nil
	}

	for _, i := range live {
		if err := visit([]*install{i}); err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) refuseCycle(cycle []*install) error {
	var names []string
	for _, i := range cycle {
		names = append(names, i.String())
	}
	if len(cycle) == 1 || slices.ContainsFunc(names, f.Accepts) {
		return nil
	}
	return cycle[0].node.Errorf("these install each other in a cycle: %s -> %s", strings.Join(names, " -> "), names[0]).
		Hint("take one of them out of the other's directory; if it is meant so, give --accept %s", hint.Word(names[0]))
}
