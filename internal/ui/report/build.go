package report

// Build describes this imgprep.
type Build struct {
	Version  string `json:"version" yaml:"version"`
	Commit   string `json:"commit,omitempty" yaml:"commit,omitempty"`
	Go       string `json:"go" yaml:"go"`
	Platform string `json:"platform" yaml:"platform"`

	// The Kubernetes releases that the release data covers.
	OldestKubernetes string `json:"oldestKubernetes" yaml:"oldestKubernetes"`
	NewestKubernetes string `json:"newestKubernetes" yaml:"newestKubernetes"`
}

// Build prints the version.
func (p Printer) Build(b Build) error {
	return write(p, b, func(out *page) {
		out.line("imgprep %s (%s, %s)", b.Version, b.Go, b.Platform)
		if b.Commit != "" {
			out.line("commit %s", b.Commit)
		}
		out.line("table of releases: Kubernetes %s to %s", b.OldestKubernetes, b.NewestKubernetes)
	})
}
