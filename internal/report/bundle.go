package report

import (
	"fmt"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/phrase"
)

// contents is a bundle's lock, and what only the bundle knows.
type contents struct {
	Bundle    string `json:"bundle" yaml:"bundle"`
	Size      int64  `json:"size" yaml:"size"`
	Signer    string `json:"signer,omitempty" yaml:"signer,omitempty"`
	lock.Lock `yaml:",inline"`
}

// Bundle prints what a bundle's head says that it holds.
func (p Printer) Bundle(b *bundle.Bundle) error {
	if p.Format == CycloneDX {
		return writeCycloneDX(p.To, b)
	}
	l := b.Lock
	return write(p, contents{b.Name(), b.Size(), b.Signer(), *l}, func(out *page) {
		out.line("%s: %s, %s, format %d", b.Name(), phrase.Count(len(l.Images), "image"), phrase.Size(b.Size()), l.FormatVersion)
		out.line("for Kubernetes %s (kubeadm %s), %s, %s", strings.Join(l.Kubernetes, ", "), strings.Join(l.Kubeadm, ", "), strings.Join(l.Arch, " and "), l.Role)
		if l.Since != nil {
			out.line("a delta: it builds on a bundle for %s", strings.Join(l.Since, ", "))
		}
		if b.Signer() != "" {
			out.line("claims a signature by %s; `imgprep verify --key` checks it", b.Signer())
		}
		rows := [][]string{{"IMAGE", "NEED", "ARCH", "SIZE", "DIGEST"}}
		for _, img := range l.Images {
			var arches []string
			var size int64
			for _, platform := range img.Platforms {
				arches, size = append(arches, platform.Arch), size+platform.Size
			}
			rows = append(rows, []string{img.Name, lock.Need(img.Required), strings.Join(arches, ","), phrase.Size(size), fmt.Sprintf("%.19s", img.Digest)})
		}
		out.line("")
		out.table(rows)
		for _, left := range l.LeftOut {
			out.line("left out: %s", LeftOut(left))
		}
	})
}

// LeftOut says which cover image a lock lacks, and why.
func LeftOut(left lock.LeftOut) string {
	return fmt.Sprintf("%s (%s)", strings.TrimSuffix(left.Name+" for "+left.Arch, " for "), left.Why)
}

type verified struct {
	Bundle  string `json:"bundle" yaml:"bundle"`
	OK      bool   `json:"ok" yaml:"ok"`
	Images  int    `json:"images" yaml:"images"`
	Size    int64  `json:"size" yaml:"size"`
	Signer  string `json:"signer,omitempty" yaml:"signer,omitempty"`
	Trusted bool   `json:"trusted" yaml:"trusted"`
}

// Verified prints that a bundle is intact, and whether a trusted key signed it.
func (p Printer) Verified(b *bundle.Bundle, trusted bool) error {
	return write(p, verified{b.Name(), true, len(b.Images), b.Size(), b.Signer(), trusted}, func(out *page) {
		out.line("%s is intact: %s, %s", b.Name(), phrase.Count(len(b.Images), "image"), phrase.Size(b.Size()))
		if trusted {
			out.line("signed with the trusted key %s", b.Signer())
		} else if b.Signer() != "" {
			out.line("signed with %s; give --key to require a key that you trust", b.Signer())
		}
	})
}
