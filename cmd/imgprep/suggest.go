package main

// This file says what an unknown command or flag may have meant.

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/hint"
)

// commandsOfOthers and flagsOfOthers have our words for those that people bring from other tools.
var (
	commandsOfOthers = map[string]string{
		"pull": "pack", "save": "pack", "export": "pack", "download": "pack", "import": "load",
		"ls": "list", "images": "list", "copy": "push", "unpack": "extract", "gc": "prune", "status": "check",
	}
	flagsOfOthers = map[string]string{
		"platform": "arch", "architecture": "arch", "kubernetes-version": "k8s", "kubernetes": "k8s",
		"k8s-version": "k8s", "format": "output", "silent": "quiet",
		"cri-socket": "socket", "address": "socket", "runtime-endpoint": "socket",
	}
)

// suggest returns what a word may have meant, or "" if any guess would be far-fetched.
func suggest(word string, names []string, ofOthers map[string]string) string {
	word = strings.ToLower(word)
	if ours := ofOthers[word]; slices.Contains(names, ours) {
		return ours
	}

	// A slip is one edit in three letters. Two swapped letters count as two edits.
	nearest, edits := hint.Nearest(word, names)
	isSwap := edits == 2 && slices.Equal(lettersOf(word), lettersOf(nearest))
	if edits <= len(word)/3 || isSwap {
		return nearest
	}

	const shortestStem = 3
	i := slices.IndexFunc(names, func(name string) bool {
		return len(word) >= shortestStem && strings.HasPrefix(name, word)
	})
	if i < 0 {
		return ""
	}
	return names[i]
}

func lettersOf(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }

func unknownCommand(root *cli.App, word string) error {
	const listHint = "`imgprep help` lists the commands"
	if strings.HasPrefix(word, "-") {
		return hint.Errorf("the command must come before %s", word).Hint(listHint)
	}

	var names []string
	for _, command := range root.Commands {
		names = append(names, command.Name)
	}

	err := hint.Errorf("unknown command %q", word)
	if meant := suggest(word, names, commandsOfOthers); meant != "" {
		return err.Hint("the nearest is %q; `imgprep help` lists them all", meant)
	}
	return err.Hint(listHint)
}

func unknownFlag(command *cli.Command, name string) error {
	names := []string{"help"}
	for _, flag := range command.Flags {
		names = append(names, flag.Names()[0])
	}

	dashes := "--"
	if len(name) == 1 {
		dashes = "-"
	}

	err := hint.Errorf("%s has no flag %s%s", command.Name, dashes, name)
	if meant := suggest(name, names, flagsOfOthers); meant != "" {
		return err.Hint("the nearest is --%s; --help lists them all", meant)
	}
	return err.Hint("`imgprep %s --help` lists its flags", command.Name)
}
