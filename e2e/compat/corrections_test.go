package compat

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// corrections are the wrong results of releases, which later builds put right on purpose. Each has a comment
// that says what was wrong. One that a user's script could notice also belongs in CHANGELOG.md.
var corrections = []correction{
	// It printed no help.
	{
		releases: []string{"38e96a3"}, scenario: "usage", step: "imgprep",
		apply: nowGives(`{"stdout": "(any string)"}`),
	},
	// It took the bundle's sandbox image for the node's, on a Docker that tells none.
	{
		releases: []string{"38e96a3"}, scenario: "load", step: "imgprep check -o json --bundle old/bundle.tar",
		apply: nowAlsoFinds("sandbox-unknown"),
	},
	// It left the add-ons without their mirror settings.
	{
		releases: []string{"38e96a3"}, scenario: "fleet",
		step:  "imgprep push -o json old/signed.tar $TARGET/k8s --key keys/packer.pub",
		apply: nowAlsoPrintsMirrors,
	},
	// Its lock for workers lacked the pause image that `kubeadm upgrade` runs there, and is now stale.
	{
		releases: []string{"38e96a3"}, scenario: "released-worker-lock",
		step:  "imgprep lock --check --project old/worker/imgprep.yaml",
		apply: nowGives(`{"exit": 1}`),
	},
	{
		releases: []string{"38e96a3"}, scenario: "released-worker-lock",
		step:  "imgprep pack " + movedTags + "--project old/worker/imgprep.yaml",
		apply: nowGives(`{"exit": 1, "stdout": null, "changes": null}`),
	},
	// It did not read a chart's values beside a lock. This lock has no digest of them, and the chart is out of reach.
	{
		releases: []string{"3242571"}, scenario: "released-programs",
		step:  "imgprep check -o json --registry $TARGET/k8s --lock old/programs/imgprep.lock",
		apply: nowAlsoFinds("plan-incomplete"),
	},
	// It pruned by a lock that was not loaded. By the step before, only the ledger gives it anything to remove.
	{
		releases: []string{"38e96a3", "3242571"}, scenario: "released-crio-ledger",
		step:  "imgprep prune -o json old/next.lock --socket $CRIO --state-dir old/state --dry-run",
		apply: nowGives(`{"exit": 2, "stdout": null}`),
	},
	// It pruned across bundles, so it had to refuse one of add-ons alone, and removed another bundle's images.
	{
		releases: []string{"3242571"}, scenario: "roles-and-add-ons",
		step:  "imgprep prune -o json old/addons-only/bundle.tar",
		apply: nowGives(`{"exit": 0, "stdout": {"removed": []}}`),
	},
	{
		releases: []string{"3242571"}, scenario: "roles-and-add-ons",
		step:  "imgprep prune -o json old/addons-only/bundle.tar --state-dir old/nested-index/state",
		apply: nowGives(`{"stdout": {"removed": []}, "changes": null}`),
	},
	// It could not read a binary delta.
	{
		releases: []string{"3242571"}, scenario: "deltas", step: "imgprep verify -o json old/binary/binary.tar",
		apply: nowGives(`{"exit": 0, "stdout": {"binary": true}}`),
	},
	{
		releases: []string{"3242571"}, scenario: "deltas", step: "imgprep inspect -o json old/binary/binary.tar",
		apply: nowGives(`{"exit": 0, "stdout": {"binary": true}}`),
	},
	// It passed over addons/images.txt in silence.
	{
		releases: []string{"3242571"}, scenario: "check-forms", step: "imgprep preflight -o json --static addons",
		apply: nowGives(`{"stdout": {"verdict": "not proved", "findings": [{"file": "addons/images.txt"}]}}`),
	},
	// It had a note on each run with an optional add-on.
	{
		releases: []string{"3242571"}, scenario: "released-mixed-fleet",
		step:  "imgprep list -o json --project old/mixed-fleet/imgprep.yaml",
		apply: nowGives(`{"stdout": {"notes": null}}`),
	},
	// It had no doubt about a stated image that the registry lacked.
	{
		releases: []string{"3242571"}, scenario: "released-mixed-fleet",
		step:  "imgprep check -o json --registry $TARGET/k8s --lock old/mixed-fleet/imgprep.lock",
		apply: nowGives(`{"stdout": {"findings": [{"code": "plan-incomplete"}, {"code": "plan-incomplete"}]}}`),
	},
}

// everywhere has the corrections of a fault that many steps show. Each finds its own steps.
var everywhere = []adjustment{doubtsDockerWithoutShim, doubtsTheListAmongManifests}

// doubtsDockerWithoutShim: the releases called a Docker ready that no kubelet could reach, as the world's is.
func doubtsDockerWithoutShim(t *testing.T, released, current *outcome) {
	isAboutTheNode := func(finding map[string]any) bool {
		return finding["code"] == "image-unproven" && finding["image"] == nil
	}
	mentions := func(o *outcome, text string) bool { return strings.Contains(string(asJSON(o.Stdout)), text) }
	isLiveDocker := mentions(current, `"runtime":"docker"`) && !mentions(current, `"listsOnly"`)
	if !isLiveDocker || !mentions(current, `"image-unproven"`) {
		return
	}

	takeOut(t, current, "findings", isAboutTheNode)
	if mentions(released, `"verdict":"ready"`) {
		nowGives(`{"stdout": {"verdict": "not proved"}}`)(t, released, nil)
	}
	if mentions(released, `"ready":true`) && !mentions(released, `"dryRun":true`) {
		nowGives(`{"stdout": {"ready": false}}`)(t, released, nil)
	}
}

// doubtsTheListAmongManifests: the releases passed over addons/images.txt in silence, so their locks had no doubt.
func doubtsTheListAmongManifests(_ *testing.T, released, current *outcome) {
	args := parseStep(current.Step).args
	if !slices.Contains(args, "addons") || slices.Contains(args, "--images-from") {
		return
	}

	for name, value := range current.Changes {
		if strings.HasSuffix(name, "lock doubts") && released.Changes[name] == "" && value == "present" {
			delete(current.Changes, name)
		}
	}
}

// correction is for one step of a scenario, wherever that has it. All else of the step is still compared.
type correction struct {
	releases       []string
	scenario, step string
	apply          adjustment
}

// adjustment changes either outcome, so that the two agree if today's build is right.
type adjustment func(t *testing.T, released, current *outcome)

func (c correction) appliesTo(r *release, scenario, step string) bool {
	return slices.Contains(c.releases, r.name()) && c.scenario == scenario && c.step == step
}

// nowGives amends the record with a JSON merge patch (RFC 7386), such as
//
//	{"exit": 1, "stdout": {"ok": false, "findings": [{"code": "digest-differs"}]}}
//
// A list replaces the recorded one, and its items need only the fields that matter. null takes a field out.
func nowGives(patch string) adjustment {
	return func(t *testing.T, released, _ *outcome) {
		var record, changes any
		check(t, json.Unmarshal(asJSON(released), &record))
		check(t, json.Unmarshal([]byte(patch), &changes))

		*released = outcome{}
		check(t, json.Unmarshal(asJSON(merge(record, changes)), released))
	}
}

func merge(value, patch any) any {
	changes, isObject := patch.(map[string]any)
	fields, wasObject := value.(map[string]any)
	if !isObject || !wasObject {
		return patch
	}

	for key, change := range changes {
		if change == nil {
			delete(fields, key)
		} else {
			fields[key] = merge(fields[key], change)
		}
	}
	return fields
}

// nowAlsoFinds requires findings of a code that the release did not give.
func nowAlsoFinds(code string) adjustment {
	return func(t *testing.T, _, current *outcome) {
		takeOut(t, current, "findings", func(finding map[string]any) bool { return finding["code"] == code })
	}
}

func nowAlsoPrintsMirrors(t *testing.T, _, current *outcome) {
	takeOut(t, current, "settings", func(setting map[string]any) bool {
		lines, _ := setting["lines"].(string)
		return strings.Contains(lines, "override_path") || strings.Contains(lines, "registry.mirror")
	})
}

// takeOut removes the new items from a list of today's report. There must be some.
func takeOut(t *testing.T, current *outcome, list string, isNew func(map[string]any) bool) {
	report, _ := current.Stdout.(map[string]any)
	items, _ := report[list].([]any)

	kept := slices.DeleteFunc(items, func(item any) bool {
		fields, _ := item.(map[string]any)
		return isNew(fields)
	})
	if len(kept) == len(items) {
		t.Errorf("%s: the %s lack what the correction adds", current.Step, list)
		return
	}
	report[list] = kept
}

func TestEachCorrectionHasItsStep(t *testing.T) {
	for _, c := range corrections {
		hasStep := func(s scenario) bool { return s.name == c.scenario && slices.Contains(s.steps, c.step) }

		for _, name := range c.releases {
			i := slices.IndexFunc(releases, func(r *release) bool { return r.name() == name })
			if i < 0 || !slices.ContainsFunc(releases[i].scenarios, hasStep) {
				t.Errorf("no release %s has a scenario %s with the step %q", name, c.scenario, c.step)
			}
		}
	}
}

func TestAnAmendedRecordHoldsTheRest(t *testing.T) {
	released := outcome{Stdout: map[string]any{"ok": true, "command": "check", "strict": true}}
	nowGives(`{"exit": 1, "stdout": {"ok": false, "strict": null}}`)(t, &released, nil)

	const want = `{"step":"","exit":1,"stdout":{"command":"check","ok":false}}`
	if got := string(asJSON(released)); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
