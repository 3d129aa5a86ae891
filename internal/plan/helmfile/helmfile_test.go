package helmfile

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// The tests with the real helmfile are in e2e.

func read(t *testing.T, text string, others ...string) File {
	t.Chdir(t.TempDir())
	for _, name := range append(others, "helmfile.yaml") {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Read("helmfile.yaml")
}

func TestWhatNeedsHelmfileIsAnObstacle(t *testing.T) {
	const plain = "releases: [{name: a, chart: 'oci://a.io/a'}]\n"
	for text, want := range map[string]string{
		plain:                                  "",
		plain + "bases: [a.yaml]":              "has bases",
		plain + "---\n" + plain:                `has "releases" twice`,
		plain + "namespace: '{{ .Values.a }}'": "has templates",
		"releases: [{inherit: [{a: b}]}]":      "has inherit",
		"releases: [":                          "is not valid YAML",
		"releases: {a: b}":                     "has no release to install",
	} {
		if got := read(t, text).Obstacle; got != want {
			t.Errorf("%s: got %q", text, got)
		}
	}
	if got := read(t, plain, "helmfile.lock").Obstacle; got != "has a lock file" {
		t.Errorf("got %q", got)
	}
}

func TestWhatIsNotFollowedIsNamed(t *testing.T) {
	for fields, want := range map[string]string{
		"wait: true, devel: false, hooks: []":              "",
		"secrets: [s.yaml], jsonPatches: [p.yaml], new: 1": "secrets jsonPatches new",
		"values: [absent.yaml]":                            unreadableValues,
		"values: ['*.yaml'], missingFileHandler: Warn":     unreadableValues,
		"set: [{name: a, file: b}]":                        "a value that is set from a file",
		"set: [{name: a, value: 'ref+vault://b'}]":         "values from a ref+ back-end",
	} {
		file := read(t, "helmDefaults: {postRenderer: a}\nreleases: [{chart: 'oci://a.io/a', "+fields+"}]")
		got := strings.Join(file.Releases[0].Unfollowed, " ")
		if got != want || !slices.Equal(file.Unfollowed, []string{"postRenderer"}) {
			t.Errorf("%s: got %q and %q", fields, got, file.Unfollowed)
		}
	}
}

func TestABuiltStateHasItsEnvironment(t *testing.T) {
	file := read(t, builtHeading+`/site/helmfile.yaml

helmfiles: [{path: other.yaml}]
repositories: [{name: r, url: a.io/charts, oci: true}]
releases:
- {name: a, chart: r/a, condition: a.enabled}
- {name: b, chart: r/b, condition: b.enabled, values: [{text: "{{ .Release.Name }}"}]}
renderedvalues: {a: {enabled: false}, b: {enabled: true}}
`)
	if file.Obstacle != "" || len(file.Releases) != 1 || file.Releases[0].Chart.Chart != "oci://a.io/charts/b" {
		t.Errorf("got %+v", file)
	}
}
