package report

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/imgprep/imgprep/internal/sys/escape"
	"github.com/imgprep/imgprep/internal/ui/screen"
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

// table writes rows in aligned columns. On a terminal, the widest columns give way. A cell that is far longer than
// most in its column pushes only the rest of its own row aside.
func (p *page) table(rows [][]string) {
	widths := columnWidths(rows)
	for p.overflows(widths) && slices.Max(widths) > narrowest {
		widths[slices.Index(widths, slices.Max(widths))]--
	}

	usual := usualWidths(rows)
	for _, row := range rows {
		var line string
		for i, cell := range row {
			line += runewidth.FillRight(screen.Shorten(escape.Line(cell), widths[i]), min(widths[i], usual[i]))
			line += strings.Repeat(" ", columnGap)
		}
		p.line("%s", strings.TrimRight(line, " "))
	}
}

const (
	columnGap = 2
	// narrowest is what a column keeps, even if the table is then too wide.
	narrowest = 24
	// mostPadding is how much wider than its middle cell a column gets for the sake of a long one.
	mostPadding = 40
)

// cellWidths returns, for each column, the widths of its cells.
func cellWidths(rows [][]string) [][]int {
	var columns [][]int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(columns) {
				columns = append(columns, nil)
			}
			columns[i] = append(columns[i], runewidth.StringWidth(escape.Line(cell)))
		}
	}
	return columns
}

func columnWidths(rows [][]string) []int {
	var widths []int
	for _, cells := range cellWidths(rows) {
		widths = append(widths, slices.Max(cells))
	}
	return widths
}

// usualWidths is columnWidths without the cells that are far longer than most.
func usualWidths(rows [][]string) []int {
	var widths []int
	for _, cells := range cellWidths(rows) {
		slices.Sort(cells)
		firstTooLong, _ := slices.BinarySearch(cells, cells[len(cells)/2]+mostPadding+1)
		widths = append(widths, cells[firstTooLong-1])
	}
	return widths
}

// overflows is never true of a pipe or a file.
func (p *page) overflows(widths []int) bool {
	total := -columnGap
	for _, width := range widths {
		total += width + columnGap
	}
	return p.screen.IsTerminal() && total > p.screen.Width
}
