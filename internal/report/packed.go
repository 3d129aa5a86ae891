package report

import (
	"fmt"
	"strings"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/escape"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/phrase"
)

// Packed prints the one line that sums up a new bundle. It has only a text form.
func (p Printer) Packed(written bundle.Written, l *lock.Lock) error {
	files := written.Files[0]
	if len(written.Files) > 1 {
		files += " to " + written.Files[len(written.Files)-1]
	}

	_, err := fmt.Fprintf(p.To, "wrote %s: %s for %s (%s), %s\n",
		escape.Line(files), phrase.Count(len(l.Images), "image"),
		l.Subject(), strings.Join(l.Arch, ", "), phrase.Size(written.Size))
	return err
}
