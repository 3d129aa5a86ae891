package report

import (
	"cmp"
	"encoding/xml"
	"io"
	"slices"

	"github.com/imgprep/imgprep/internal/escape"
	"github.com/imgprep/imgprep/internal/finding"
)

type junitSuites struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []junitSuite `xml:"testsuite"`
}

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Type    finding.Code `xml:"type,attr"`
	Message string       `xml:"message,attr"`
	Details string       `xml:",chardata"`
}

// writeJUnit makes a suite of each node, and a case of each finding. A node with no finding has one
// case that passes, since a CI server takes an empty report for a broken job.
func writeJUnit(w io.Writer, v finding.Verdict) error {
	const files = "files"
	var names []string
	for _, n := range v.Nodes {
		names = append(names, n.Name)
	}
	cases := map[string][]junitCase{}
	for _, f := range v.Findings {
		name := cmp.Or(f.Node, files)
		c := junitCase{Class: name, Name: string(f.Code) + ": " + escape.Line(located(f)), File: f.File, Line: f.Line}
		if f.Fails(v.Strict) {
			c.Failure = &junitFailure{f.Code, escape.Line(f.Message), details(f)}
		} else {
			c.Output = string(f.Severity) + "\n" + details(f)
		}
		cases[name] = append(cases[name], c)
	}
	if (len(names) == 0 || cases[files] != nil) && !slices.Contains(names, files) {
		names = append(names, files)
	}
	all := junitSuites{junitCounts: junitCounts{Name: "imgprep " + v.Command}}
	for _, name := range names {
		suite := junitSuite{junitCounts{Name: name}, cases[name]}
		if len(suite.Cases) == 0 {
			suite.Cases = []junitCase{{Class: name, Name: "no findings"}}
		}
		for _, c := range suite.Cases {
			if suite.Tests++; c.Failure != nil {
				suite.Failures++
			}
		}
		all.Suites, all.Tests, all.Failures = append(all.Suites, suite), all.Tests+suite.Tests, all.Failures+suite.Failures
	}
	data, err := xml.MarshalIndent(all, "", "  ")
	if err == nil {
		_, err = io.WriteString(w, xml.Header+string(data)+"\n")
	}
	return err
}
