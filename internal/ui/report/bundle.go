package report

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// contents is a bundle's lock, and what only the bundle knows.
type contents struct {
	Bundle     string `json:"bundle" yaml:"bundle"`
	BundleName string `json:"name" yaml:"name"`
	ID         string `json:"id" yaml:"id"`
	Size       int64  `json:"size" yaml:"size"`
	Signer     string `json:"signer,omitempty" yaml:"signer,omitempty"`
	lock.Lock  `yaml:",inline"`
	// Delta is set for a delta, whose lock also lists what it leaves to its base.
	Delta *crossing `json:"delta,omitempty" yaml:"delta,omitempty"`

	// inspector is the version of this program.
	inspector string
}

// Bundle prints what a bundle's head says that it holds. version is that of this program.
func (p Printer) Bundle(b *bundle.Bundle, version string) error {
	c := contents{Bundle: b.Name(), Size: b.Size(), Signer: b.Signer(), Lock: *b.Lock, inspector: version}
	c.BundleName, c.ID = b.Lock.Name(), b.Lock.Identity().ID
	if b.Lock.Since != nil {
		c.Delta = crossingOf(b)
	}

	if p.Format == CycloneDX {
		return writeCycloneDX(p.To, c)
	}
	return write(p, c, c.asText)
}

func (c contents) asText(out *page) {
	out.line("%s: %s, %s, format %d", c.Bundle, c.Summary(), phrase.Size(c.Size), c.FormatVersion)
	out.line("name %s, ID %s", c.BundleName, c.ID)

	arches := strings.Join(c.Arch, " and ")
	if c.AddOnsOnly() {
		out.line("for %s, %s", c.Subject(), arches)
	} else {
		out.line("for %s (kubeadm %s), %s, %s", c.Subject(), strings.Join(c.Kubeadm, ", "), arches, c.Role)
	}

	if c.Since != nil {
		out.line("a delta: it builds on %s", c.DescribeBase())
	}
	if c.Signer != "" {
		out.line("claims a signature by %s; `imgprep verify --key` checks it", c.Signer)
	}

	for _, chart := range c.Charts {
		kind := "chart"
		if chart.Wanted != "" {
			kind = "chart or source"
		}
		out.line("with the images of the %s %s %s (%.19s)", kind, chart.Chart, chart.Version, chart.Digest)
	}

	for _, rows := range [][][]string{c.imageRows(), c.artifactRows(), c.fileRows()} {
		if len(rows) > 1 {
			out.line("")
			out.table(rows)
		}
	}

	c.remarksAsText(out)
}

func (c contents) remarksAsText(out *page) {
	for _, entry := range c.Images {
		if entry.OwnDigest {
			out.line("not upstream's digest: %s", entry.Name)
		}
	}
	for _, extra := range c.Extra {
		out.line("not known to this imgprep: %s (%s, %s)", extra.Name(), extra.Kind, phrase.Size(extra.Size))
	}
	for _, controller := range c.Controllers {
		for _, found := range controller.Found {
			out.line("named in %s: %s (%s)", controller.Image, found.Name, found.Where)
		}
	}
	for _, left := range c.LeftOut {
		out.line("left out: %s", left)
	}
	for _, doubt := range c.Doubts {
		out.line("doubt: %s", doubt.What)
	}
	for _, pattern := range c.Request.Accept {
		out.line("accept: %s", pattern)
	}
	for _, doubt := range c.Accepted {
		out.line("accepted doubt: %s", doubt.What)
	}
}

func (c contents) imageRows() [][]string {
	rows := [][]string{{"IMAGE", "NEED", "ARCH", "SIZE", "DIGEST"}}
	for _, entry := range c.Images {
		rows = append(rows, imageRow(entry))
	}

	if c.Request.Signatures {
		addColumn(rows, "SIGNATURES", func(i int) string { return c.Images[i].SignatureSummary() })
	}
	if c.Delta != nil {
		addColumn(rows, "CROSSES", func(i int) string { return sizeOrBase(c.Delta.Images[i]) })
	}
	return rows
}

func (c contents) artifactRows() [][]string {
	rows := [][]string{{"ARTIFACT", "TYPE", "SIZE", "DIGEST"}}
	for _, artifact := range c.Artifacts {
		kind, shortDigest := cmp.Or(artifact.Type, "-"), fmt.Sprintf("%.19s", artifact.Digest)
		if kind == chart.ConfigType {
			kind = "Helm chart"
		}
		rows = append(rows, []string{artifact.Name, kind, phrase.Size(artifact.Size), shortDigest})
	}

	if c.Request.Signatures {
		addColumn(rows, "SIGNATURES", func(i int) string { return c.Artifacts[i].Entry().SignatureSummary() })
	}
	if c.Delta != nil {
		addColumn(rows, "CROSSES", func(i int) string { return sizeOrBase(c.Delta.Artifacts[i]) })
	}
	return rows
}

func (c contents) fileRows() [][]string {
	rows := [][]string{{"FILE", "MODE", "SIZE", "DIGEST", "PROGRAM"}}
	for _, file := range c.Files {
		program := cmp.Or(strings.TrimSpace(file.Program+" "+file.Version), "-")
		shortDigest := fmt.Sprintf("%.19s", file.Digest)
		rows = append(rows, []string{file.Name(), file.Mode().String(), phrase.Size(file.Size), shortDigest, program})
	}

	if c.Delta != nil {
		addColumn(rows, "CROSSES", func(i int) string { return sizeOrBase(c.Delta.Files[i]) })
	}
	return rows
}

func addColumn(rows [][]string, heading string, cell func(i int) string) {
	rows[0] = append(rows[0], heading)
	for i := range rows[1:] {
		rows[i+1] = append(rows[i+1], cell(i))
	}
}

func imageRow(entry lock.Entry) []string {
	var arches []string
	var size int64
	for _, platform := range entry.Platforms {
		arches = append(arches, platform.Arch)
		size += platform.Size
	}

	shortDigest := fmt.Sprintf("%.19s", entry.Digest)
	return []string{entry.Name, lock.Need(entry.Required), strings.Join(arches, ","), phrase.Size(size), shortDigest}
}

// verified is a bundle that has passed verification.
type verified struct {
	Bundle    string `json:"bundle" yaml:"bundle"`
	OK        bool   `json:"ok" yaml:"ok"`
	Images    int    `json:"images" yaml:"images"`
	Artifacts int    `json:"artifacts,omitempty" yaml:"artifacts,omitempty"`
	Files     int    `json:"files,omitempty" yaml:"files,omitempty"`
	Size      int64  `json:"size" yaml:"size"`
	Signer    string `json:"signer,omitempty" yaml:"signer,omitempty"`
	Trusted   bool   `json:"trusted" yaml:"trusted"`
}

// Verified prints that a bundle is intact, and whether a trusted key signed it.
func (p Printer) Verified(b *bundle.Bundle, trusted bool) error {
	v := verified{
		Bundle:    b.Name(),
		OK:        true,
		Images:    len(b.Images),
		Artifacts: len(b.Lock.Artifacts),
		Files:     len(b.HeldFiles()),
		Size:      b.Size(),
		Signer:    b.Signer(),
		Trusted:   trusted,
	}
	return write(p, v, v.asText)
}

func (v verified) asText(out *page) {
	out.line("%s is intact: %s, %s", v.Bundle, lock.Summary(v.Images, v.Artifacts, v.Files), phrase.Size(v.Size))

	switch {
	case v.Trusted:
		out.line("signed with the trusted key %s", v.Signer)
	case v.Signer != "":
		out.line("signed with %s; give --key to require a key that you trust", v.Signer)
	}
}
