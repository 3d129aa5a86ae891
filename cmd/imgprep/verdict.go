package main

import (
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/report"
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

func waivedCodes(c *cli.Context) (codes []finding.Code, err error) {
	var known []string
	for _, code := range finding.Codes {
		known = append(known, string(code))
	}
	for _, word := range items(c, "waive") {
		nearest, edits := hint.Nearest(word, known)
		if edits > 0 {
			return nil, hint.Errorf("no finding has the code %q", word).Hint("the nearest is %s", nearest)
		}
		codes = append(codes, finding.Code(strings.ToLower(word)))
	}
	return codes, nil
}

func judge(c *cli.Context, nodes []node.Info, findings []finding.Finding, waived []finding.Code) error {
	finding.Waive(findings, waived)
	verdict := finding.Judge(c.Command.Name, nodes, findings, c.Bool("strict"))
	if err := printer(c).Verdict(verdict); err != nil || verdict.OK {
		return err
	}
	return errNo
}
