package e2e_test

import (
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

// Each command of the README's console blocks is run, and must print the lines that are shown.
func TestREADME(t *testing.T) {
	t.Parallel()

	sh, _ := world(t, small)
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})

	steps := stepsIn(lab.Read(t, "../README.md"))
	if len(steps) < 3 {
		t.Errorf("only %d commands were found", len(steps))
	}
	for _, s := range steps {
		s.run(t, sh)
	}
}
