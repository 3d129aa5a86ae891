package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/drift"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/preflight"
	"github.com/imgprep/imgprep/internal/report"
	"github.com/imgprep/imgprep/internal/text"
)

// verdictFlags are those of the two commands that report findings.
func verdictFlags() []cli.Flag {
	return []cli.Flag{
		formatFlag(report.JUnit), socketFlag(),
		own.text("bundle", "compare with what `BUNDLE` holds, digests included"),
		own.toggle("strict", "fail on warnings too"),
		own.list("waive", "report the findings of `CODE`, and do not fail on them"),
	}
}

func waivedCodes(c *cli.Context) (codes []drift.Code, err error) {
	var known []string
	for _, code := range slices.Concat(drift.Codes, preflight.Codes) {
		known = append(known, string(code))
	}
	for _, word := range items(c, "waive") {
		nearest, edits := text.Nearest(word, known)
		if edits > 0 {
			return nil, hint.Errorf("no finding has the code %q", word).Hint("the nearest is %s", nearest)
		}
		codes = append(codes, drift.Code(strings.ToLower(word)))
	}
	return codes, nil
}

func judge(c *cli.Context, nodes []node.Info, findings []drift.Finding, waived []drift.Code) error {
	drift.Waive(findings, waived)
	verdict := report.Judge(c.Command.Name, nodes, findings, c.Bool("strict"))
	if err := printer(c).Verdict(verdict); err != nil || verdict.OK {
		return err
	}
	return errNo
}
