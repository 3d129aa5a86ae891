package main

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/internal/atomicfile"
	"github.com/imgprep/imgprep/internal/release"
)

const rowStart = "- first:"

// entry is a row, with its text for as long as it is unchanged.
type entry[Row any] struct {
	row  Row
	text string
}

// update puts a row of one release into a table. parts gives the fields that all tables have.
func update[Row any](path string, fresh Row, parts func(*Row) (*release.Span, *release.Source)) error {
	head, entries, err := read[Row](path)
	if err != nil {
		return err
	}
	span := func(row Row) release.Span { s, _ := parts(&row); return *s }
	with := func(row Row, s release.Span) entry[Row] { to, _ := parts(&row); *to = s; return entry[Row]{row: row} }
	agrees := func(row Row) bool {
		toSpan, toSource := parts(&row)
		fromSpan, fromSource := parts(&fresh)
		*toSpan, *toSource = *fromSpan, *fromSource
		return reflect.DeepEqual(row, fresh)
	}
	v := span(fresh).First
	at := slices.IndexFunc(entries, func(e entry[Row]) bool { return span(e.row).Last.Cmp(v) >= 0 })
	if at < 0 {
		at = len(entries)
	}
	replacement, end := []entry[Row]{{row: fresh}}, at
	if at < len(entries) && span(entries[at].row).Holds(v) {
		old := entries[at].row
		if agrees(old) {
			fmt.Printf("%s: %s agrees\n", path, v)
			return nil
		}
		// The other releases of the row keep what was known of them.
		if end++; span(old).First.Cmp(v) < 0 {
			replacement = slices.Insert(replacement, 0, with(old, release.Span{First: span(old).First, Last: release.NewVersion(1, v.Minor(), v.Patch()-1)}))
		}
		if span(old).Last.Cmp(v) > 0 {
			replacement = append(replacement, with(old, release.Span{First: release.NewVersion(1, v.Minor(), v.Patch()+1), Last: span(old).Last}))
		}
	}
	fmt.Printf("%s: %s is written\n", path, v)
	return write(path, head, slices.Replace(entries, at, end, replacement...))
}

func read[Row any](path string) (head string, entries []entry[Row], err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", nil, err
	}
	texts := strings.Split(string(data), rowStart)
	for _, text := range texts[1:] {
		var rows []Row
		if err := yaml.Unmarshal([]byte(rowStart+text), &rows); err != nil {
			return "", nil, fmt.Errorf("%s: %w", path, err)
		}
		entries = append(entries, entry[Row]{rows[0], rowStart + text})
	}
	return texts[0], entries, nil
}

func write[Row any](path, head string, entries []entry[Row]) error {
	out := bytes.NewBufferString(head)
	for _, e := range entries {
		if out.WriteString(e.text); e.text == "" {
			data, err := yaml.Marshal([]Row{e.row})
			if err != nil {
				return err
			}
			out.Write(data)
		}
	}
	return atomicfile.Write(path, out.Bytes())
}
