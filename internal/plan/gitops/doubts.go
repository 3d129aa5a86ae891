package gitops

import (
	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file says what could not be followed.

const fixOrList = "correct it, or give its images to --images-from"

// gap is a part of an install that cannot be followed. Its texts reach the lock, so they are the same on every host.
type gap struct {
	// about is what several installs may lack alike, such as Secret/NAME. If it is empty, the gap is this install's.
	about     string
	what, fix string
	// cause is only printed.
	cause error
	// absent are names of what is not read, which may hold the controller of a custom resource.
	absent []string
}

func (g *gap) Error() string { return g.what }

func unreadSettings(name, why string) error {
	return &gap{
		about: name, what: "it takes settings from " + name + ", which is " + why,
		fix: "if that sets an image, give the image to --image",
	}
}

// doubtsOf gives one doubt for each gap, however many installs have it.
func (f *follower) doubtsOf(live []*install) []addon.Doubt {
	type shared struct{ about, what, fix, install string }
	var order []shared
	lacking := map[shared][]*install{}

	for _, i := range live {
		for _, g := range i.outcome.gaps {
			key := shared{about: g.about, what: g.what, fix: g.fix}
			if g.about == "" || f.Accepts(i.String()) { // To accept one install must not accept the others.
				key.install = i.String()
			}
			if lacking[key] == nil {
				order = append(order, key)
			}
			lacking[key] = append(lacking[key], i)
		}
	}

	var doubts []addon.Doubt
	for _, key := range order {
		const namesShown = 3
		var names, kinds []string
		for _, i := range lacking[key] {
			names, kinds = append(names, i.String()), set.Add(kinds, i.kind)
		}
		names = set.Sorted(names)

		doubt := addon.Doubt{
			Pos: lacking[key][0].node.Pos(), Subject: names[0], Object: key.about,
			What: phrase.Some(names, namesShown) + ": " + key.what, Fix: key.fix,
		}
		if len(names) > 1 {
			doubt.Subject, doubt.Object = key.about, ""
		}
		if len(names) > 1 && len(kinds) == 1 {
			doubt.Object = kinds[0] + "/*"
		}
		doubts = append(doubts, doubt)
	}
	return doubts
}
