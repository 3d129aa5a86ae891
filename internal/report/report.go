// Package report writes results as text, JSON, YAML, JUnit or CycloneDX, and shows progress.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/escape"
)

// Format is the value of -o on a command that reports.
type Format string

// Every report has the first three.
const (
	Text      Format = "text"
	JSON      Format = "json"
	YAML      Format = "yaml"
	JUnit     Format = "junit"
	CycloneDX Format = "cyclonedx"
)

// Printer writes one result.
type Printer struct {
	To     io.Writer
	Format Format
}

// page is a text report. All that goes onto it is made safe for a terminal.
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

func (p *page) table(rows [][]string) {
	w := tabwriter.NewWriter(p, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for i, cell := range row {
			row[i] = escape.Line(cell)
		}
		_, _ = fmt.Fprintln(w, strings.TrimRight(strings.Join(row, "\t"), "\t")) // A page is in memory.
	}
	_ = w.Flush()
}

// write prints value as JSON or YAML, or else what asText puts on a page.
func write[T any](p Printer, value T, asText func(*page)) (err error) {
	var out page
	switch p.Format {
	case JSON:
		enc := json.NewEncoder(&out)
		enc.SetIndent("", "  ")
		enc.SetEscapeHTML(false)
		err = enc.Encode(value)
	case YAML:
		enc := yaml.NewEncoder(&out)
		enc.SetIndent(2)
		err = enc.Encode(value)
	default:
		asText(&out)
	}
	if err == nil {
		_, err = p.To.Write(out.Bytes())
	}
	return err
}
