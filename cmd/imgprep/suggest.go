package main

// This file says what an unknown command, flag or finding code may have meant.

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/sys/hint"
)

// commandsOfOthers and flagsOfOthers have our words for those that people bring from other tools.
var (
	commandsOfOthers = map[string]string{
		"pull": "pack", "save": "pack", "export": "pack", "download": "pack", "import": "load",
		"ls": "list", "images": "list", "copy": "push", "upload": "push", "unpack": "extract", "gc": "prune",
		"status": "check",
	}
	flagsOfOthers = map[string]string{
		"platform": "arch", "architecture": "arch", "kubernetes-version": "k8s", "kubernetes": "k8s",
		"k8s-version": "k8s", "format": "output", "silent": "quiet",
		"cri-socket": "socket", "address": "socket", "runtime-endpoint": "socket",
	}
)

// suggest returns what a word may have meant, or "" if any guess would be far-fetched.
func suggest(word string, names []string, ofOthers map[string]string) string {
	if ours := ofOthers[strings.ToLower(word)]; slices.Contains(names, ours) {
		return ours
	}
	return hint.Suggest(word, names)
}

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

func unknownCode(word string, codes []string) error {
	err := hint.Errorf("no finding has the code %q", word)
	if meant := hint.Suggest(word, codes); meant != "" {
		return err.Hint("the nearest is %s", meant)
	}
	return err.Hint("a finding's code is in its brackets, as in error[image-missing]")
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
	meant := suggest(name, names, flagsOfOthers)
	isFileForFormat := strings.EqualFold(name, "format") && !slices.ContainsFunc(command.Flags, isFormatFlag)
	if meant != "" && !isFileForFormat {
		return err.Hint("the nearest is --%s; --help-all lists them all", meant)
	}
	return err.Hint("`imgprep %s --help-all` lists its flags", command.Name)
}
