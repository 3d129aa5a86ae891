package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/load"
)

// Lock is the format of a node's receipt.
const Lock Format = "lock"

// Status prints what a node has loaded.
func (p Printer) Status(s *load.Status) error {
	if p.Format == Lock {
		text, err := s.Receipt().Marshal()
		if err == nil {
			_, err = p.To.Write(text)
		}
		return err
	}
	return write(p, s, func(out *page) { statusAsText(out, s) })
}

func statusAsText(out *page, s *load.Status) {
	rows := [][]string{{"NAME", "ID", "LOADED (UTC)", "KUBERNETES", "IMAGES", "STATE"}}
	for _, b := range s.Bundles {
		versions := cmp.Or(strings.Join(b.Kubernetes, ","), "-")
		present := fmt.Sprintf("%d of %d", len(b.Images)-len(notPresent(b.Images)), len(b.Images))
		rows = append(rows, []string{b.Name, b.ID, b.Time.Format("2006-01-02 15:04"), versions, present, stateOf(b)})
	}
	if len(s.Bundles) == 0 {
		out.line("no load into %s is recorded", s.Node.Describe())
	} else {
		out.table(rows)
	}

	for _, b := range s.Bundles {
		for _, signer := range b.Signers {
			if !b.Trusted {
				signer += ", and was loaded without --key"
			}
			out.line("%s is signed with %s", b.Identity, signer)
		}
		for _, img := range notPresent(b.Images) {
			if b.Current {
				out.line("%s: %s, of %s", img.State, img.Name, b.Identity)
			}
		}
	}

	if len(s.Adopted) > 0 {
		out.line("also loaded by imgprep, but not part of any recorded bundle:")
	}
	for _, img := range s.Adopted {
		out.line("  %s (%s)", img.Name, img.State)
	}
}

func notPresent(images []load.HeldImage) []load.HeldImage {
	return slices.DeleteFunc(slices.Clone(images), func(img load.HeldImage) bool { return img.State == load.Present })
}

func stateOf(b load.LoadedBundle) string {
	switch {
	case !b.Current:
		return "replaced, not yet pruned"
	case !b.Finished:
		return "current, interrupted: load it again"
	case !b.Whole:
		return "current, incomplete: load it again"
	default:
		return "current"
	}
}
