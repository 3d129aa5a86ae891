package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// incidental is what differs between machines, and between real images and stand-ins.
	incidental = regexp.MustCompile(`[\d.]+ MiB|ID \w+|(in \S+ \()?containerd \S+`)
)

// Each command of the README's console blocks is run, and must print the lines that are shown.
func TestREADME(t *testing.T) {
	t.Parallel()

	sh, _ := world(t, small)
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})

	commands := 0
	for _, block := range consoleBlock.FindAllStringSubmatch(lab.Read(t, "../README.md"), -1) {
		var printed string
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				printed = sh.Do(0, "exec 2>&1; %s", strings.TrimPrefix(command, "sudo ")).Out
				commands++
				continue
			}

			if line != "...\n" && !strings.Contains(essential(printed), essential(line)) {
				t.Errorf("the README shows %q, and the command prints\n%s", line, printed)
			}
		}
	}

	if commands < 3 {
		t.Errorf("only %d commands were found", commands)
	}
}

func essential(output string) string {
	return incidental.ReplaceAllString(output, "")
}
