package report

import (
	"cmp"
	"fmt"

	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/phrase"
)

// Verdict prints the findings, and then the answer.
func (p Printer) Verdict(v finding.Verdict) error {
	if p.Format == JUnit {
		return writeJUnit(p.To, v)
	}
	return write(p, v, func(out *page) {
		// A finding that many nodes share is printed once.
		var distinct []finding.Finding
		nodes, count := map[finding.Finding][]string{}, map[finding.Severity]int{}
		for _, f := range v.Findings {
			name := f.Node
			if f.Node = ""; nodes[f] == nil {
				distinct = append(distinct, f)
				count[f.Severity]++
			}
			nodes[f] = append(nodes[f], name)
		}
		for _, f := range distinct {
			out.line("%s[%s]: %s", f.Severity, f.Code, located(f))
			if len(v.Nodes) > 1 && nodes[f][0] != "" {
				out.line("  on: %s", phrase.Some(nodes[f], 10))
			}
			out.block("  ", details(f))
		}
		answer := "ok"
		if !v.OK {
			answer = "not ready"
		}
		out.line("%s: %s and %s in %s", answer, phrase.Count(count[finding.Error], "error"), phrase.Count(count[finding.Warning], "warning"), subject(v))
	})
}

func subject(v finding.Verdict) string {
	switch {
	case len(v.Nodes) == 0:
		return "the files"
	case len(v.Nodes) > 1:
		return phrase.Count(len(v.Nodes), "node")
	case v.Nodes[0].RuntimeVersion != "":
		return fmt.Sprintf("%s (%s)", v.Nodes[0].Name, v.Nodes[0].Describe())
	}
	return cmp.Or(v.Nodes[0].Name, "this host")
}

func located(f finding.Finding) string {
	if f.File == "" {
		return f.Message
	}
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
}

func details(f finding.Finding) string {
	var out page
	out.line("evidence: %s", f.Evidence)
	out.line("fix: %s", f.Fix)
	out.block("    ", f.Lines)
	return out.String()
}
