package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle/delta"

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
	Signers    `yaml:",inline"`
	lock.Lock  `yaml:",inline"`
	// Binary and Unconfirmed are set for a binary delta.
	Binary      bool   `json:"binary,omitempty" yaml:"binary,omitempty"`
	Unconfirmed string `json:"unconfirmed,omitempty" yaml:"unconfirmed,omitempty"`
	// Delta is set for a delta, whose lock also lists what it leaves to its base.
	Delta *crossing `json:"delta,omitempty" yaml:"delta,omitempty"`

	// inspector is the version of this program.
	inspector string
}

// Bundle prints what a bundle's head says that it holds. version is that of this program.
func (p Printer) Bundle(e *delta.Examined, version string) error {
	b := e.Bundle
	c := contents{Bundle: b.Name(), Size: e.FileSize, Signer: b.Signer(), Lock: *b.Lock, inspector: version}
	c.Signers = Signers{All: b.Signers(), Trusted: e.Trusted}
	if e.IsBinary {
		c.Binary, c.Unconfirmed = true, e.Unconfirmed
	}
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

	switch {
	case c.Binary && c.Since == nil:
		out.line("a compact bundle: `imgprep rebuild` makes the plain one, whose sizes these are")
	case c.Binary:
		out.line("a binary delta, whose CROSSES column has the sizes before patching; %s", c.Unconfirmed)
	case c.Since != nil:
		out.line("a delta: it builds on %s", c.DescribeBase())
	}
	if c.Signer != "" && !slices.Contains(c.All, c.Signer) {
		out.line("claims a signature by %s, which does not match its content", c.Signer)
	}
	c.Signers.asText(out, "claims a signature by %s; `imgprep verify --key` checks it")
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
		out.line("warning: %s", doubt.What)
	}
	for _, pattern := range c.Request.Accept {
		out.line("accept: %s", pattern)
	}
	for _, doubt := range c.Accepted {
		out.line("accepted warning: %s", doubt.What)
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
	need := lock.NeedInText(entry.Required)
	return []string{entry.Name, need, strings.Join(arches, ","), phrase.Size(size), shortDigest}
}

// verified is a bundle that has passed verification.
type verified struct {
	Bundle        string `json:"bundle" yaml:"bundle"`
	OK            bool   `json:"ok" yaml:"ok"`
	Images        int    `json:"images" yaml:"images"`
	Artifacts     int    `json:"artifacts,omitempty" yaml:"artifacts,omitempty"`
	Files         int    `json:"files,omitempty" yaml:"files,omitempty"`
	Size          int64  `json:"size" yaml:"size"`
	Signer        string `json:"signer,omitempty" yaml:"signer,omitempty"`
	IsTrusted     bool   `json:"trusted" yaml:"trusted"`
	Signers       `yaml:",inline"`
	lock.Identity `yaml:",inline"`
	Lock          string `json:"lock,omitempty" yaml:"lock,omitempty"`

	// These are for a delta.
	Binary      bool            `json:"binary,omitempty" yaml:"binary,omitempty"`
	Base        []lock.Identity `json:"base,omitempty" yaml:"base,omitempty"`
	Unconfirmed string          `json:"unconfirmed,omitempty" yaml:"unconfirmed,omitempty"`
	ConfirmedBy string          `json:"confirmedBy,omitempty" yaml:"confirmedBy,omitempty"`
}

// Verified prints that a bundle is intact, who has signed it, and what is left for its base to confirm.
func (p Printer) Verified(e *delta.Examined) error {
	v := verified{
		Bundle:      e.Name(),
		OK:          true,
		Images:      len(e.Images),
		Artifacts:   len(e.Lock.Artifacts),
		Files:       len(e.HeldFiles()),
		Size:        e.FileSize,
		IsTrusted:   len(e.Trusted) > 0,
		Signers:     Signers{All: e.Signers(), Trusted: e.Trusted},
		Identity:    e.Lock.Identity(),
		Lock:        e.SameAs,
		Binary:      e.IsBinary,
		Base:        e.Lock.Base,
		Unconfirmed: e.Unconfirmed,
		ConfirmedBy: e.ConfirmedBy,
	}
	if signers := slices.Concat(v.Trusted, v.All); len(signers) > 0 {
		v.Signer = signers[0]
	}
	return write(p, v, v.asText)
}

func (v verified) asText(out *page) {
	state := "is intact"
	if v.Binary && v.Unconfirmed != "" {
		state = "is a binary delta, checked as far as possible without its base"
	}
	out.line("%s %s: %s, %s", v.Bundle, state, lock.Summary(v.Images, v.Artifacts, v.Files), phrase.Size(v.Size))
	v.Signers.asText(out, "signed with %s; give --key to require a key that you trust")

	if v.Lock != "" {
		out.line("it is what %s locks: %s", v.Lock, v.Identity)
	}
	if v.Unconfirmed != "" {
		out.line("%s; --base takes a whole bundle that has them", v.Unconfirmed)
	}
	if v.ConfirmedBy != "" {
		out.line("with %s it gives every layer and file", v.ConfirmedBy)
	}
}

// Signers are the fingerprints of the keys whose signatures fit a bundle.
type Signers struct {
	All     []string `json:"signers,omitempty" yaml:"signers,omitempty"`
	Trusted []string `json:"trustedSigners,omitempty" yaml:"trustedSigners,omitempty"`
}

// asText has a line for each. unchecked is its format if no key was asked for.
func (s Signers) asText(out *page, unchecked string) {
	for _, signer := range s.All {
		switch {
		case slices.Contains(s.Trusted, signer):
			out.line("signed with the trusted key %s", signer)
		case len(s.Trusted) > 0:
			out.line("also signed with %s", signer)
		default:
			out.line(unchecked, signer)
		}
	}
}

// Signed prints where a bundle's new signature is, and who has signed by now.
func (p Printer) Signed(b *bundle.Bundle) error {
	signers := Signers{All: b.Signers()}
	return write(p, signers, func(out *page) {
		out.line("wrote %s, for %s; carry it with %s", b.SignatureFile(), b.Lock.Identity(), b.Name())
		signers.asText(out, "signed with %s")
	})
}
