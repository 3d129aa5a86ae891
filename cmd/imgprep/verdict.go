package main

import (
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/ui/report"
	"github.com/imgprep/imgprep/internal/verdict"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// verdictFlags are those of the two commands that report findings.
func verdictFlags(own ...cli.Flag) []cli.Flag {
	shared := []cli.Flag{
		formatFlag(report.JUnit),
		socketFlag(),
		stateDirFlag(),
		ownFlags.list("bundle", "compare with what `BUNDLE` holds, digests included; it may be repeated"),
		ownKeyFlag("bundle"),
		ownFlags.toggle("strict", "fail on warnings too"),
		ownFlags.list("waive", "report the findings of `CODE`, and do not fail on them"),
	}
	return resolvingFlags(append(shared, own...)...)
}

func verdictOptions(c *cli.Context) (app.VerdictOptions, error) {
	waived, err := parseCodes(listValues(c, "waive", project.SplitCommas))
	if err != nil {
		return app.VerdictOptions{}, err
	}

	if keysOf(c) != nil && !c.IsSet("bundle") {
		return app.VerdictOptions{}, app.UsageErrorf("--key checks the signature of a bundle; give --bundle")
	}

	return app.VerdictOptions{
		PlanOptions: planOptions(c),
		Bundles:     listValues(c, "bundle", whole),
		Keys:        keysOf(c),
		Site:        siteOptions(c),
		Runtime:     runtimeOptions(c),
		Strict:      c.Bool("strict"),
		Waive:       waived,
	}, nil
}

func parseCodes(words []string) ([]finding.Code, error) {
	var known []string
	for _, code := range finding.Codes {
		known = append(known, string(code))
	}

	var codes []finding.Code
	for _, word := range words {
		nearest, edits := hint.Nearest(word, known)
		if edits > 0 {
			return nil, unknownCode(word, known)
		}
		codes = append(codes, finding.Code(nearest))
	}
	return codes, nil
}

func (p *program) printVerdict(format report.Format, verdict verdict.Verdict) error {
	if err := p.printer(format).Verdict(verdict); err != nil {
		return err
	}
	if !verdict.OK {
		return errReported
	}
	return nil
}
