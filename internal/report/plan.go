package report

import (
	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/phrase"
	"github.com/imgprep/imgprep/resolver"
)

// Plan prints one image a line, with its reasons below it if they are to be explained.
func (p Printer) Plan(plan *resolver.Plan, explain bool) error {
	return write(p, plan, func(out *page) {
		for _, img := range plan.Images {
			if !explain {
				out.line("%s", img.Name)
				continue
			}
			out.line("%s (%s)", img.Name, lock.Need(img.Required))
			for _, reason := range img.Reasons {
				if out.line("    %s", reason.Text); reason.Evidence != "" {
					out.line("      evidence: %s", reason.Evidence)
				}
			}
		}
	})
}

// Changes prints one change a line.
func (p Printer) Changes(changes lock.Changes) error {
	return write(p, changes, func(out *page) {
		for _, line := range changes.Lines() {
			out.line("%s", line)
		}
	})
}

// Cache prints what the cache holds, or with another verb what was removed from it.
func (p Printer) Cache(verb string, u cache.Usage) error {
	return write(p, u, func(out *page) {
		out.line("%s: %s %s and %s, %s", u.Dir, verb, phrase.Count(u.Blobs, "blob"), phrase.Count(u.Partial, "partial download"), phrase.Size(u.Bytes))
	})
}

// Build describes this imgprep.
type Build struct {
	Version  string `json:"version" yaml:"version"`
	Commit   string `json:"commit,omitempty" yaml:"commit,omitempty"`
	Go       string `json:"go" yaml:"go"`
	Platform string `json:"platform" yaml:"platform"`
	// The span of the release data.
	OldestKubernetes string `json:"oldestKubernetes" yaml:"oldestKubernetes"`
	NewestKubernetes string `json:"newestKubernetes" yaml:"newestKubernetes"`
}

// Build prints the version.
func (p Printer) Build(b Build) error {
	return write(p, b, func(out *page) {
		if out.line("imgprep %s (%s, %s)", b.Version, b.Go, b.Platform); b.Commit != "" {
			out.line("commit %s", b.Commit)
		}
		out.line("release data: Kubernetes %s to %s", b.OldestKubernetes, b.NewestKubernetes)
	})
}
