package starter

// This file lists the add-ons that a cluster runs.

import (
	"maps"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// sighting is what all the containers of one image show.
type sighting struct {
	spellings, arches []string
	pullsAlways       bool
	// digests are those that containerd and Docker report, which is that of the tag's index. CRI-O may report that
	// of one platform, so its digests are kept by architecture.
	digests   []string
	crioHas   map[string][]string
	isNotHad  bool
	isKubeadm bool
}

// sightings are by the images' full names.
type sightings map[string]*sighting

func (seen sightings) of(c node.Container) *sighting {
	if seen[c.Image] == nil {
		seen[c.Image] = &sighting{crioHas: map[string][]string{}}
	}
	return seen[c.Image]
}

func findAddOns(nodes []*node.State, idle []node.Container, isKubeadms func(node.Container) bool) sightings {
	seen := sightings{}
	for _, state := range nodes {
		for _, c := range state.Containers {
			if !isKubeadms(c) {
				seen.of(c).add(state, c)
			}
		}
	}

	// A Job that has ended will run again behind the gap. An evicted pod of kubeadm's may be of an earlier release.
	for _, c := range idle {
		if !looksLikeKubeadms(c) {
			seen.of(c).addName(c)
		}
	}
	return seen
}

func (p *Project) takeRunning(nodes []*node.State, idle []node.Container, isKubeadms func(node.Container) bool) {
	seen := findAddOns(nodes, idle, isKubeadms)

	var undecided, failing, replaced []string
	for _, name := range slices.Sorted(maps.Keys(seen)) {
		s := seen[name]
		entry := project.Running{PullsAlways: s.pullsAlways}
		if len(s.arches) < len(p.Arch) {
			entry.Arch = set.Sorted(s.arches)
		}

		switch digests := s.comparableDigests(); {
		case ref.Split(name).Digest != "", len(s.arches) == 0:
		case len(digests) == 1:
			entry.Digest = digests[0]
		case s.isNotHad && len(digests) == 0:
			failing = append(failing, name)
		default:
			undecided = append(undecided, name)
		}
		if s.isKubeadm && !p.AddOnsOnly {
			replaced = append(replaced, name)
		}

		for _, entry.Image = range set.Sorted(s.spellings) {
			p.Running = append(p.Running, entry)
		}
	}

	p.warnOf(undecided, "the pods report no digest, or several, for %s; `imgprep lock` will go by the tag")
	p.warnOf(failing, "the cluster cannot pull %s; remove from running what you do not need")
	p.warnOf(replaced, "kube-system runs %s, which kubeadm would not install with this config; see the key running")
}

func (p *Project) warnOf(names []string, format string) {
	if len(names) > 0 {
		p.warn(format, phrase.Some(names, 5))
	}
}

func (s *sighting) addName(c node.Container) {
	s.spellings = set.Add(s.spellings, c.Spelling)
	s.pullsAlways = s.pullsAlways || c.PullsAlways
}

func (s *sighting) add(state *node.State, c node.Container) {
	s.addName(c)
	s.arches = set.Add(s.arches, state.Arch)
	s.isNotHad = s.isNotHad || c.PullError != ""
	s.isKubeadm = s.isKubeadm || looksLikeKubeadms(c)

	// An imported image may be known by the digest of its archive, under a name of the runtime's making.
	resolved := ref.Split(c.Resolved)
	switch {
	case resolved.Digest == "" || resolved.Program() != ref.Split(c.Image).Program():
	case state.Runtime == release.CRIO:
		s.crioHas[state.Arch] = set.Add(s.crioHas[state.Arch], resolved.Digest)
	default:
		s.digests = set.Add(s.digests, resolved.Digest)
	}
}

// comparableDigests has several only if the pods really run different images.
func (s *sighting) comparableDigests() []string {
	if len(s.digests) > 0 || len(s.crioHas) == 0 {
		return s.digests
	}
	return s.crioHas[slices.Min(slices.Collect(maps.Keys(s.crioHas)))]
}
