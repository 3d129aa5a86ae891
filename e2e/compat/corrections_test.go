package compat

import (
	"slices"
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

// withoutCorrections takes those findings out of today's outcome, so that all else is still compared.
func (o outcome) withoutCorrections(step string) outcome {
	if step == "imgprep" { // The release printed no help here. The exit code is the same.
		o.Stdout = nil
	}

	report, _ := o.Stdout.(map[string]any)

	// The release's push left the add-ons without their mirror settings.
	if settings, hasSettings := report["settings"].([]any); hasSettings && strings.HasPrefix(step, "imgprep push") {
		report["settings"] = slices.DeleteFunc(settings, isMirrorSetting)
	}

	findings, hasFindings := report["findings"].([]any)
	if !hasFindings {
		return o
	}

	report["findings"] = slices.DeleteFunc(findings, func(item any) bool {
		fields, _ := item.(map[string]any)
		code, _ := fields["code"].(string)
		return slices.Contains(corrections, correction{step: step, code: code})
	})
	return o
}

func isMirrorSetting(item any) bool {
	fields, _ := item.(map[string]any)
	lines, _ := fields["lines"].(string)
	return strings.Contains(lines, "override_path") || strings.Contains(lines, "registry.mirror")
}
