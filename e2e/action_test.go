//go:build release

package e2e_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/imgprep/imgprep/e2e/lab"
)

func TestReleaseHasAnAction(t *testing.T) {
	repo, err := filepath.Abs("..")
	lab.Check(t, err)
	text := lab.Read(t, "../action.yml")

	sh := lab.NewShell(t, imgprep)
	sh.Env = nil // It gets the caller's environment, which Go needs.

	// actionlint reads an action's steps only where they stand in a workflow.
	const workflow = "on: {workflow_call: {inputs: {args: {type: string}}}}\n" +
		"jobs:\n  action:\n    runs-on: ubuntu-24.04\n    steps:\n"
	_, steps, _ := strings.Cut(text, "  steps:\n")
	lab.Write(t, sh.Path("workflow.yml"), workflow+steps)
	sh.Do(0, "%s workflow.yml", lab.Tool(t, "actionlint"))

	var action struct {
		Runs struct{ Steps []struct{ Run string } }
	}
	lab.Check(t, yaml.Unmarshal([]byte(text), &action))

	script := fmt.Sprintf("GITHUB_ACTION_PATH=%s RUNNER_TEMP=$PWD GITHUB_PATH=$PWD/path\n", repo)
	for _, step := range action.Runs.Steps {
		script += step.Run
	}
	sh.Do(0, "ARGS='list --k8s v1.34.3'\n%s", script).Says("kube-apiserver:v1.34.3")
	sh.Do(1, "ARGS='diff v1.34.2 v1.34.3 --exit-code'\n%s", script)
	sh.Do(0, `"$(head -n 1 path)/imgprep" version`)
}
