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

// severityOrder has the most severe first.
var severityOrder = []Severity{Error, Warning, Info, Waived}

// Judge gives the verdict on findings, and puts the most severe first.
func Judge(command string, nodes []node.Info, findings []Finding, strict bool) Verdict {
	failed := slices.ContainsFunc(findings, func(f Finding) bool { return f.Fails(strict) })

	// The copies are never nil, so that JSON has [] and not null.
	verdict := Verdict{
		Command:  command,
		OK:       !failed,
		Strict:   strict,
		Nodes:    append([]node.Info{}, nodes...),
		Findings: append([]Finding{}, findings...),
	}

	slices.SortStableFunc(verdict.Findings, func(a, b Finding) int {
		return slices.Index(severityOrder, a.Severity) - slices.Index(severityOrder, b.Severity)
	})
	return verdict
}
