package report

import (
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/publish"
	"github.com/imgprep/imgprep/internal/ui/screen"
)

// Published prints the images' new names, and then the settings.
func (p Printer) Published(r publish.Published) error {
	switch {
	case p.Format == Kustomize:
		p.Format = YAML
		return write(p, kustomization{Images: append([]publish.Rename{}, r.Renames...)}, nil)
	case r.DryRun:
		return write(p, r, published(r).dryRunAsText)
	default:
		return write(p, r, published(r).asText)
	}
}

type published publish.Published

type kustomization struct {
	Images []publish.Rename `yaml:"images"`
}

func (r published) dryRunAsText(out *page) {
	r.listNames(out)
	r.listSources(out)
	for _, repository := range r.Repositories {
		out.line("needs repository %s", repository)
	}

	if b := r.Blobs; b != nil {
		out.line("blobs: %d to upload (%s), %d to mount, %d already there",
			b.Uploaded, humanize.IBytes(uint64(b.BytesToSend)), b.Mounted, b.Present)
	}
	out.line(dryRunLine)
}

func (r published) listNames(out *page) {
	var rows [][]string
	for _, img := range slices.Concat(r.Images, r.Artifacts) {
		row := []string{img.Name, "-> " + img.As}
		switch img.Signatures {
		case "":
		case "none":
			row = append(row, "no signatures")
		default:
			row = append(row, img.Signatures)
		}
		rows = append(rows, row)
	}

	if !out.overflows(columnWidths(rows)) {
		out.table(rows)
		return
	}
	for _, row := range rows { // Users copy the new name, so it is never shortened.
		out.line("%s", screen.Shorten(row[0], out.screen.Width))
		out.line("  %s", strings.Join(row[1:], "  "))
	}
}

func (r published) asText(out *page) {
	if r.Files == nil {
		r.listNames(out)
	} else {
		out.line("%s has %s", r.Registry, lock.Summary(len(r.Images), len(r.Artifacts), 0))
	}

	if r.Blobs != nil {
		out.line("blobs: %d uploaded, %d mounted, %d already there", r.Blobs.Uploaded, r.Blobs.Mounted, r.Blobs.Present)
	}

	for _, file := range r.Files {
		out.line("wrote %s", file)
	}
	if r.Files != nil {
		out.line("copy those to the same paths below / on each node, and reload CRI-O if it runs there")
	}

	r.listSources(out)

	for _, setting := range r.Settings {
		out.line("")
		out.line("# %s: %s", setting.For, setting.File)
		if setting.Note != "" {
			out.line("# %s", setting.Note)
		}
		out.block("", setting.Lines)
	}
}

func (r published) listSources(out *page) {
	if len(r.Sources) == 0 {
		return
	}

	out.line("")
	out.line("# Change these URLs in Git. A HelmRepository also needs `type: oci`, and Argo CD's repoURL of a chart")
	out.line("# is written without oci://.")
	for _, source := range r.Sources {
		out.line("%s -> %s", source.From, source.To)
	}
}
