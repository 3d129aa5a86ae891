package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// incidental is what differs between machines and runs, and between real images and stand-ins.
	incidental = regexp.MustCompile(`[\d.]+( B\b| [KMG]iB|%)|\b[0-9a-f]{12,}\b|SHA256:\S+|(in \S+ \()?containerd \S+|` +
		`\d{4}-\d\d-\d\d[ T][\d:]+Z?| +`)
)

// A step is a command of a page's console blocks, with the lines that are shown for it. "..." stands for any lines.
type step struct {
	command string
	shown   []string
}

func stepsIn(text string) (steps []step) {
	for _, block := range consoleBlock.FindAllStringSubmatch(text, -1) {
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				steps = append(steps, step{command: strings.TrimPrefix(command, "sudo ")})
			} else {
				steps[len(steps)-1].shown = append(steps[len(steps)-1].shown, line)
			}
		}
	}
	return steps
}

func (s step) run(t *testing.T, sh *lab.Shell) {
	t.Helper()
	s.requireShown(t, sh.Do(0, "exec 2>&1; %s", s.command).Out)
}

func (s step) requireShown(t *testing.T, printed string) {
	t.Helper()

	pattern := `\A`
	for _, line := range s.shown {
		if line == "...\n" {
			pattern += `(.*\n)*`
		} else {
			pattern += regexp.QuoteMeta(incidental.ReplaceAllString(line, ""))
		}
	}
	if !regexp.MustCompile(pattern + `\z`).MatchString(incidental.ReplaceAllString(printed, "")) {
		t.Errorf("the page shows other output than this:\n$ %s%s", s.command, printed)
	}
}
