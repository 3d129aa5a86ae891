package report

import (
	"fmt"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/escape"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// Packed prints the one line that sums up a new bundle. wholeSize is 0 unless it is a delta. It has only a text form.
func (p Printer) Packed(written bundle.Written, l *lock.Lock, wholeSize int64) error {
	files := written.Files[0]
	if len(written.Files) > 1 {
		files += " to " + written.Files[len(written.Files)-1]
	}

	size := phrase.Size(written.Size)
	if wholeSize > 0 {
		share := 100 * float64(written.Size) / float64(wholeSize)
		size += fmt.Sprintf(" in place of %s (%.1f%%)", phrase.Size(wholeSize), share)
	}

	line := fmt.Sprintf("wrote %s: %s for %s (%s), %s; name %s, ID %s",
		files, l.Summary(), l.Subject(), strings.Join(l.Arch, ", "), size, l.Name(), l.Identity().ID)

	_, err := fmt.Fprintln(p.To, escape.Line(line))
	return err
}

// Extracted prints the one line that sums up an extraction. It has only a text form.
func (p Printer) Extracted(dir string, written, unchanged []string) error {
	line := fmt.Sprintf("wrote %s to %s", phrase.Count(len(written), "file"), escape.Line(dir))
	if len(unchanged) > 0 {
		line += fmt.Sprintf(", which already had %d", len(unchanged))
	}

	_, err := fmt.Fprintln(p.To, line)
	return err
}
