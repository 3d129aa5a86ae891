package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/imgprep/imgprep/internal/escape"
	"github.com/imgprep/imgprep/internal/screen"
)

// page is a text report in memory. Its methods make what they write safe for a terminal.
type page struct {
	bytes.Buffer
	screen screen.Screen
}

func (p *page) line(format string, args ...any) {
	p.WriteString(escape.Line(fmt.Sprintf(format, args...)) + "\n")
}

// labelled writes a line whose start has a colour.
func (p *page) labelled(colour screen.Colour, label, format string, args ...any) {
	p.WriteString(p.screen.Paint(colour, escape.Line(label)))
	p.line(format, args...)
}

// block writes several lines of text, each after the indent.
func (p *page) block(indent, lines string) {
	for line := range strings.Lines(lines) {
		p.line("%s", strings.TrimRight(indent+line, " \n"))
	}
}

// table writes rows in aligned columns.
func (p *page) table(rows [][]string) {
	columns := tabwriter.NewWriter(p, 0, 0, columnGap, ' ', 0)

	for _, cells := range p.fit(rows) {
		// Empty cells at the end would leave spaces there.
		line := strings.TrimRight(strings.Join(cells, "\t"), "\t")
		_, _ = fmt.Fprintln(columns, line) // A write to memory cannot fail.
	}
	_ = columns.Flush()
}

const (
	columnGap = 2
	// narrowest is what a column keeps, even if the table is then too wide.
	narrowest = 24
)

// fit returns the cells as they are to be shown. On a terminal, the widest column gives way.
func (p *page) fit(rows [][]string) [][]string {
	var widths []int
	shown := make([][]string, len(rows))
	for r, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			shown[r] = append(shown[r], escape.Line(cell))
			widths[i] = max(widths[i], utf8.RuneCountInString(shown[r][i]))
		}
	}
	if !p.screen.IsTerminal() || len(widths) == 0 {
		return shown
	}

	room := p.screen.Width + columnGap
	for _, width := range widths {
		room -= width + columnGap
	}

	widest := slices.Index(widths, slices.Max(widths))
	for _, row := range shown {
		if widest < len(row) {
			row[widest] = screen.Shorten(row[widest], max(widths[widest]+room, narrowest))
		}
	}
	return shown
}
