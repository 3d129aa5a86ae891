package main

import (
	"cmp"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/urfave/cli/v2"
)

func testCLI() *cli.App {
	return newProgram(nil, nil, nil).newCLI()
}

// eachFlag visits the flags of commands at any depth.
func eachFlag(commands []*cli.Command, visit func(command *cli.Command, flag cli.Flag)) {
	for _, command := range commands {
		for _, flag := range command.Flags {
			visit(command, flag)
		}
		eachFlag(command.Subcommands, visit)
	}
}

func TestEveryFlagHasAVariable(t *testing.T) {
	ownVariables := map[string]string{
		"pack --output":    "IMGPREP_OUTPUT_FILE",
		"rebuild --output": "IMGPREP_OUTPUT_FILE",
		"inspect --key":    "IMGPREP_INSPECT_KEY",
		"diff --key":       "IMGPREP_DIFF_KEY",
		"daemonset --key":  "IMGPREP_DAEMONSET_KEY",
		"check --key":      "IMGPREP_BUNDLE_KEY",
		"preflight --key":  "IMGPREP_BUNDLE_KEY",
		"pack --key":       "IMGPREP_PACK_KEY",
		"prune --key":      "IMGPREP_PRUNE_KEY",
		"prune --all":      "IMGPREP_PRUNE_ALL",
		"prune --k8s":      "IMGPREP_PRUNE_K8S",
		"sign --key":       "IMGPREP_SIGN_KEY",
		"sign --base":      "IMGPREP_SIGN_BASE",
		"verify --base":    "IMGPREP_VERIFY_BASE",
		"verify --lock":    "IMGPREP_VERIFY_LOCK",
		"lock --output":    "IMGPREP_LOCK",
		"extract --output": "IMGPREP_OUTPUT_DIR",
		"check --registry": "IMGPREP_CHECK_REGISTRY",

		"preflight --on-demand": "IMGPREP_PREFLIGHT_ON_DEMAND",
	}

	var visited []string
	eachFlag(testCLI().Commands, func(command *cli.Command, flag cli.Flag) {
		name := flag.Names()[0]
		place := command.Name + " --" + name
		visited = append(visited, place)

		want := cmp.Or(ownVariables[place], "IMGPREP_"+strings.ToUpper(strings.ReplaceAll(name, "-", "_")))
		documented, ok := flag.(cli.DocGenerationFlag)
		if !ok || !slices.Equal(documented.GetEnvVars(), []string{want}) {
			t.Errorf("%s lacks the variable %s", place, want)
		}
	})

	if !slices.Contains(visited, "prune --older-than") {
		t.Error("the subcommand `cache prune` was not visited")
	}
}

func TestReferenceIsCurrent(t *testing.T) {
	written, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	if string(written) != markdownHead+reference(testCLI()) {
		t.Error("docs/commands.md is stale; run `make docs`")
	}
}

func TestFlagsGoBeforeArguments(t *testing.T) {
	for typed, want := range map[string]string{
		"diff a -o json b":                "diff -o json -- a b",
		"diff a b -oyaml":                 "diff -o yaml -- a b",
		"load - --dry-run":                "load --dry-run -- -",
		"load --key=k -- --odd.tar":       "load --key=k -- --odd.tar",
		"pack -o - --k8s 1.34":            "pack -o - --k8s 1.34 --",
		"cache prune --older-than 1d":     "cache prune --older-than 1d --",
		"help cache prune":                "cache prune --help",
		"pack --k8s 1.34 -h --no-such-on": "pack --help",
		"-V":                              "version",
	} {
		got, err := flagsFirst(testCLI(), strings.Fields("imgprep "+typed), t.Errorf)
		if err != nil || strings.Join(got, " ") != "imgprep "+want {
			t.Errorf("%s: got %q (%v), want %s", typed, got, err, want)
		}
	}
}

func TestParseAge(t *testing.T) {
	for text, want := range map[string]time.Duration{"": 0, "30d": 720 * time.Hour, "90m": 90 * time.Minute} {
		if got, ok := parseAge(text); !ok || got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}

	for _, text := range []string{"-1h", "d", "1.5d", "soon"} {
		if _, ok := parseAge(text); ok {
			t.Errorf("%q was accepted", text)
		}
	}
}
