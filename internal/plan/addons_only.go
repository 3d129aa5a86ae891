package plan

import (
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/resolver"
)

// reviewAddOnsOnly refuses an empty plan, and says what follows from having no Kubernetes in it.
func (r *Result) reviewAddOnsOnly(plan *resolver.Plan, artifacts int) error {
	if len(plan.Images)+artifacts+len(r.Settings.File) == 0 {
		return hint.Errorf("--addons-only is given, and your settings have no add-on image").
			Hint("add some with --manifests, --image or --images-from, and check --exclude and --no-cover")
	}

	if len(r.Settings.SandboxImages) > 0 {
		plan.Notes = append(plan.Notes, "--addons-only leaves out the sandbox (pause) image; to include it, "+
			"give it to --image")
	}

	if len(plan.Kubernetes) > 0 {
		return nil
	}
	for _, chart := range r.charts { // It may choose its images by the cluster's version.
		plan.Doubts = set.Add(plan.Doubts, resolver.Doubt{
			Subject: chart.Chart,
			What:    "the chart " + chart.Chart + " is rendered for helm's default Kubernetes version",
			Fix:     "give the cluster's version with --k8s",
		})
	}
	return nil
}
