package lab

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
)

func TestCheck(t *testing.T) {
	record(t, func(t T) { Check(t, nil) }).wantFailure("")
	record(t, func(t T) { Check(t, errors.New("broken")) }).wantFailure("broken")
}

func TestMissingToolSkipsExceptInCI(t *testing.T) {
	useTool := func(t T) { Tool(t, "no-such-tool") }

	t.Setenv("CI", "")
	if got := record(t, useTool); !strings.Contains(got.skip, "needs no-such-tool") {
		t.Errorf("skipped with %q, and failed with %q", got.skip, got.failure)
	}

	t.Setenv("CI", "true")
	record(t, useTool).wantFailure("needs no-such-tool")
}

func TestToolPrefersTheToolsDirectory(t *testing.T) {
	tools := t.TempDir()
	t.Setenv("IMGPREP_TOOLS", tools)
	want := Write(t, filepath.Join(tools, "bin", "sh"), "")

	if got := Tool(t, "sh"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTrials(t *testing.T) {
	for variable, want := range map[string]int{"": 8, "1000": 1000} {
		t.Setenv("IMGPREP_TRIALS", variable)
		if got := Trials(8); got != want {
			t.Errorf("IMGPREP_TRIALS=%s gives %d trials, want %d", variable, got, want)
		}
	}
}
