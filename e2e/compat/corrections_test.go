package compat

import (
	"slices"
	"strconv"
	"strings"
)

// correction is a wrong result of a release, which later builds put right with one more finding.
type correction struct {
	step, code string
}

var corrections = []correction{
	// The release took the bundle's sandbox image for the node's, on a Docker that tells none.
	{step: "imgprep check -o json --bundle old/bundle.tar", code: "sandbox-unknown"},
}

// isCorrected reports whether a finding is one that the release lacked.
func isCorrected(step, code string) bool {
	// The release took a list of images for proof. No scenario's saved output is partial, so this code
	// has no other cause there.
	if strings.Contains(step, "--from ") && code == "image-unproven" {
		return true
	}
	return slices.Contains(corrections, correction{step: step, code: code})
}

// withoutCorrections takes those findings out of today's outcome, so that all else is still compared.
func (o outcome) withoutCorrections(step string) outcome {
	report, _ := o.Stdout.(map[string]any)

	// The release's push left the add-ons without their mirror settings.
	if settings, hasSettings := report["settings"].([]any); hasSettings && strings.HasPrefix(step, "imgprep push") {
		report["settings"] = slices.DeleteFunc(settings, isMirrorSetting)
	}

	if strings.Contains(step, "-o junit --from ") {
		dropLastCase(report)
	}

	findings, hasFindings := report["findings"].([]any)
	if !hasFindings {
		return o
	}

	report["findings"] = slices.DeleteFunc(findings, func(item any) bool {
		fields, _ := item.(map[string]any)
		code, _ := fields["code"].(string)
		return isCorrected(step, code)
	})
	return o
}

// dropLastCase takes the warning on saved output out of a JUnit report of one node. It follows the errors.
func dropLastCase(report map[string]any) {
	suites, _ := report["testsuite"].([]any)
	if len(suites) != 1 {
		return
	}

	suite, _ := suites[0].(map[string]any)
	cases, _ := suite["testcase"].([]any)
	cases = cases[:max(len(cases)-1, 0)]

	suite["testcase"] = cases
	suite["tests"] = strconv.Itoa(len(cases))
	report["tests"] = suite["tests"]
}

func isMirrorSetting(item any) bool {
	fields, _ := item.(map[string]any)
	lines, _ := fields["lines"].(string)
	return strings.Contains(lines, "override_path") || strings.Contains(lines, "registry.mirror")
}
