package report

import (
	"strings"

	"github.com/imgprep/imgprep/internal/load"
	"github.com/imgprep/imgprep/internal/phrase"
)

// Loaded prints what a load did to each image.
func (p Printer) Loaded(r *load.Result) error {
	return write(p, r, func(out *page) {
		var rows [][]string
		for _, img := range r.Images {
			var remarks []string
			if img.Pinned {
				remarks = append(remarks, "pinned")
			}
			if img.Name == r.Node.Sandbox {
				remarks = append(remarks, "the sandbox image")
			}
			if img.AliasOf != "" {
				remarks = append(remarks, "an alias of "+img.AliasOf)
			}
			rows = append(rows, []string{string(img.Action), img.Name, strings.Join(remarks, ", ")})
		}
		out.table(rows)
		if r.DryRun {
			out.line("dry run: nothing was changed")
		} else if r.Ready {
			out.line("ready: the kubelet will find %s in %s", phrase.Count(len(r.Images), "image"), r.Node.Describe())
		}
	})
}

// Pruned prints the names that a prune removed.
func (p Printer) Pruned(r *load.Pruned) error {
	return write(p, r, func(out *page) {
		for _, name := range r.Removed {
			out.line("removed   %s", name)
		}
		for _, name := range r.Unpinned {
			out.line("unpinned  %s", name)
		}
		if r.DryRun {
			out.line("dry run: nothing was changed")
		} else if len(r.Removed)+len(r.Unpinned) == 0 {
			out.line("nothing to prune")
		}
	})
}
