package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/drift"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/text"
)

// Verdict is the answer of check or of preflight.
type Verdict struct {
	Command  string          `json:"command" yaml:"command"`
	OK       bool            `json:"ok" yaml:"ok"`
	Strict   bool            `json:"strict" yaml:"strict"`
	Nodes    []node.Info     `json:"nodes" yaml:"nodes"`
	Findings []drift.Finding `json:"findings" yaml:"findings"`
}

var severities = []drift.Severity{drift.Error, drift.Warning, drift.Info, drift.Waived}

// Judge gives the verdict on findings, and puts the gravest first.
func Judge(command string, nodes []node.Info, findings []drift.Finding, strict bool) Verdict {
	v := Verdict{Command: command, Strict: strict, Nodes: append([]node.Info{}, nodes...), Findings: append([]drift.Finding{}, findings...)}
	slices.SortStableFunc(v.Findings, func(a, b drift.Finding) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	v.OK = !slices.ContainsFunc(findings, func(f drift.Finding) bool { return f.Fails(strict) })
	return v
}

// Verdict prints the findings, and then the answer.
func (p Printer) Verdict(v Verdict) error {
	if p.Format == JUnit {
		return writeJUnit(p.To, v)
	}
	return write(p, v, func(out *page) {
		// A finding that many nodes share is printed once.
		var distinct []drift.Finding
		nodes, count := map[drift.Finding][]string{}, map[drift.Severity]int{}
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
				out.line("  on: %s", text.Some(nodes[f], 10))
			}
			out.block("  ", details(f))
		}
		answer := "ok"
		if !v.OK {
			answer = "not ready"
		}
		out.line("%s: %s and %s in %s", answer, text.Count(count[drift.Error], "error"), text.Count(count[drift.Warning], "warning"), v.subject())
	})
}

func (v Verdict) subject() string {
	switch {
	case len(v.Nodes) == 0:
		return "the files"
	case len(v.Nodes) > 1:
		return text.Count(len(v.Nodes), "node")
	case v.Nodes[0].RuntimeVersion != "":
		return fmt.Sprintf("%s (%s)", v.Nodes[0].Name, v.Nodes[0].Describe())
	}
	return cmp.Or(v.Nodes[0].Name, "this host")
}

func located(f drift.Finding) string {
	if f.File == "" {
		return f.Message
	}
	return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message)
}

func details(f drift.Finding) string {
	var out page
	out.line("evidence: %s", f.Evidence)
	out.line("fix: %s", f.Fix)
	out.block("    ", f.Lines)
	return out.String()
}
