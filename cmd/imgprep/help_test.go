package main

import (
	"strings"
	"testing"

	"github.com/imgprep/imgprep/internal/ui/screen"
)

func TestEachHelpFitsAScreen(t *testing.T) {
	const mostLines, mostColumns = 50, 100

	var overview strings.Builder
	root := testCLI()
	root.Writer = &overview
	if err := root.Run([]string{"imgprep", helpFlag}); err != nil {
		t.Fatal(err)
	}

	helps := map[string]string{"imgprep": overview.String()}
	for _, top := range testCLI().Commands {
		for _, command := range withSubcommands(top) {
			helps[command.UsageText] = shortHelp(command, screen.Screen{})
		}
		if !strings.Contains(helps[top.UsageText], "    imgprep "+top.Name) {
			t.Errorf("%s has no example", top.Name)
		}
	}

	for name, help := range helps {
		lines := strings.Split(strings.TrimSuffix(help, "\n"), "\n")
		if len(lines) > mostLines {
			t.Errorf("%s: its help has %d lines", name, len(lines))
		}
		for _, line := range lines {
			if len(line) > mostColumns {
				t.Errorf("%s: this has %d columns: %s", name, len(line), line)
			}
		}
	}
}
