package report

import (
	"bytes"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/imgprep/imgprep/internal/escape"
)

// page is a text report in memory. Its methods make what they write safe for a terminal.
type page struct{ bytes.Buffer }

func (p *page) line(format string, args ...any) {
	p.WriteString(escape.Line(fmt.Sprintf(format, args...)) + "\n")
}

// block writes several lines of text, each after the indent.
func (p *page) block(indent, lines string) {
	for line := range strings.Lines(lines) {
		p.line("%s", strings.TrimRight(indent+line, " \n"))
	}
}

// table writes rows in aligned columns.
func (p *page) table(rows [][]string) {
	const gap = 2
	columns := tabwriter.NewWriter(p, 0, 0, gap, ' ', 0)

	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = escape.Line(cell)
		}

		// Empty cells at the end would leave spaces there.
		line := strings.TrimRight(strings.Join(cells, "\t"), "\t")
		_, _ = fmt.Fprintln(columns, line) // A write to memory cannot fail.
	}
	_ = columns.Flush()
}
