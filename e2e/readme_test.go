package e2e_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/imgprep/imgprep/e2e/lab"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// What differs between machines and stand-ins.
	incidental = regexp.MustCompile(`[\d.]+ MiB|(in \S+ \()?containerd \S+`)
)

// Each command of the README's console blocks is run, and must print the lines that are shown.
func TestREADME(t *testing.T) {
	sh, _ := world(t, small)
	start(sh, lab.ContainerdOptions{Binary: lab.Containerd1})
	commands := 0
	for _, block := range consoleBlock.FindAllStringSubmatch(lab.Read(t, "../README.md"), -1) {
		var printed string
		for line := range strings.Lines(block[1]) {
			if command, ok := strings.CutPrefix(line, "$ "); ok {
				printed, commands = sh.Do(0, "exec 2>&1; %s", strings.TrimPrefix(command, "sudo ")).Out, commands+1
			} else if line != "...\n" && !strings.Contains(incidental.ReplaceAllString(printed, ""), incidental.ReplaceAllString(line, "")) {
				t.Errorf("the README shows %q, and the command prints\n%s", line, printed)
			}
		}
	}
	if commands < 3 {
		t.Errorf("only %d commands were found", commands)
	}
}

// Every command in the docs has flags that exist.
func TestDocsUseRealFlags(t *testing.T) {
	sh, seen := lab.NewShell(t, imgprep), 0
	for _, m := range regexp.MustCompile("(?m)imgprep ([a-z]+(?: prune)?) ([^`|#\n]*--[^`|#\n]*)").FindAllStringSubmatch(lab.Read(t, "../README.md")+lab.Read(t, "../docs/guide.md"), -1) {
		help := sh.Do(0, "imgprep %s --help", m[1])
		for _, flag := range regexp.MustCompile(`--[a-z0-9-]+`).FindAllString(m[2], -1) {
			help.Says(flag)
			seen++
		}
	}
	if seen < 20 {
		t.Errorf("only %d flags were found", seen)
	}
}
