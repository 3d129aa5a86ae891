package gitops

import (
	"cmp"

	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file says what could not be followed.

const fixOrList = "correct it, or give its images to --images-from"

// gap is a part of an install that cannot be followed. Its texts reach the lock, so they are the same on every host.
type gap struct {
	// about is what is lacking, such as Secret/NAME, so that to accept it accepts no other gap of the install. It is
	// empty if all of the install is.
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
			Pos: lacking[key][0].node.Pos(), Subject: cmp.Or(key.about, names[0]),
			What: phrase.Some(names, namesShown) + ": " + key.what, Fix: key.fix,
		}
		if len(names) == 1 {
			doubt.Object = names[0]
		} else if len(kinds) == 1 {
			doubt.Object = kinds[0] + "/*"
		}
		doubts = append(doubts, doubt)
	}
	return doubts
}
