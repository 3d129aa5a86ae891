package finding

import (
	"slices"

	"github.com/imgprep/imgprep/internal/node"
)

// Verdict is the answer of check or of preflight.
type Verdict struct {
	Command  string      `json:"command" yaml:"command"`
	OK       bool        `json:"ok" yaml:"ok"`
	Strict   bool        `json:"strict" yaml:"strict"`
	Nodes    []node.Info `json:"nodes" yaml:"nodes"`
	Findings []Finding   `json:"findings" yaml:"findings"`
}

var severities = []Severity{Error, Warning, Info, Waived}

// Judge gives the verdict on findings, and puts the gravest first.
func Judge(command string, nodes []node.Info, findings []Finding, strict bool) Verdict {
	v := Verdict{Command: command, Strict: strict, Nodes: append([]node.Info{}, nodes...), Findings: append([]Finding{}, findings...)}
	slices.SortStableFunc(v.Findings, func(a, b Finding) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	v.OK = !slices.ContainsFunc(findings, func(f Finding) bool { return f.Fails(strict) })
	return v
}
