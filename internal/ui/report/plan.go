package report

import (
	"strings"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/resolver"
)

// Plan prints one image a line, with its reasons below it if they are to be explained.
func (p Printer) Plan(plan *resolver.Plan, explain bool) error {
	return write(p, plan, func(out *page) {
		for _, img := range plan.Images {
			switch {
			case explain:
				explainImage(out, img)
			case p.Screen.IsTerminal() && !img.Required:
				out.line("%s (optional)", img.Name)
			default:
				out.line("%s", img.Name)
			}
		}

		if explain {
			for _, object := range plan.Unread {
				out.line("not read: %s at %s:%d, since %s", object.Object, object.File, object.Line, object.Why)
			}
		}
	})
}

func explainImage(out *page, img resolver.Image) {
	out.line("%s (%s)", img.Name, lock.NeedInText(img.Required))
	if len(img.OnlyOn) > 0 {
		out.line("    only for %s", strings.Join(img.OnlyOn, " and "))
	}
	if img.WholeIndex {
		out.line("    with all its platforms")
	}
	if img.From != "" {
		out.line("    downloaded as %s", img.From)
	}

	for _, reason := range img.Reasons {
		out.line("    %s", reason.Text)
		if reason.Evidence != "" {
			out.line("      evidence: %s", reason.Evidence)
		}
	}
}

// Changes prints one change a line.
func (p Printer) Changes(changes lock.Changes) error {
	return write(p, changes, func(out *page) {
		for _, line := range changes.Lines() {
			out.line("%s", line)
		}
		for _, remark := range changes.Unconfirmed {
			out.line("%s", remark)
		}
	})
}
