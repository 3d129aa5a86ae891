package main

// This file has each command's short help. The library's own, with every flag and its variable, is --help-all.

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/ui/screen"
)

const (
	helpFlag    = "--help"
	helpAllFlag = "--help-all"
	// helpWidth holds in a pipe too.
	helpWidth = 100
)

// usualFlags are those that the short help shows, in this order. A command that is not here shows all of its own.
var usualFlags = map[string][]string{
	"list": {"k8s", "config", "runtime", "arch", "role", "manifests", "image", "addons-only", "explain", "output"},
	"lock": {"k8s", "config", "runtime", "arch", "manifests", "image", "check", "keep", "mirror"},
	"pack": {
		"k8s", "config", "runtime", "arch", "manifests", "image", "binaries", "output", "since", "binary", "split",
		"sign", "mirror",
	},
	"diff":      {"exit-code", "runtime", "arch", "key", "output"},
	"load":      {"key", "role", "dry-run", "pull", "exclude", "socket", "strict", "output"},
	"preflight": {"bundle", "lock", "static", "on-demand", "socket", "strict", "waive", "output"},
	"check": {
		"bundle", "lock", "k8s", "cluster", "kubeconfig", "on-demand", "all-namespaces", "from", "registry", "strict",
		"waive", "output",
	},
}

func shortHelp(command *cli.Command, to screen.Screen) string {
	var text strings.Builder
	fmt.Fprintf(&text, "Usage: %s\n\n%s\n", command.UsageText, describe(command))

	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	if len(command.Subcommands) > 0 {
		_, _ = fmt.Fprint(table, "\nCommands:\n")
	}
	for _, subcommand := range command.Subcommands {
		_, _ = fmt.Fprintf(table, "    %s\t%s\n", subcommand.Name, subcommand.Usage)
	}

	shown := usualFlagsOf(command)
	if len(shown) > 0 {
		_, _ = fmt.Fprint(table, "\nFlags:\n")
	}
	for _, flag := range shown {
		names, usage, _ := flagHelp(flag)
		_, _ = fmt.Fprintf(table, "    %s\t%s\n", names, usage)
	}
	_ = table.Flush() // It writes to memory.

	name, _, _ := strings.Cut(command.UsageText, " [")
	fmt.Fprintf(&text, "\n`%s %s` lists every flag, with its environment variable.\n", name, helpAllFlag)

	if !to.IsTerminal() || to.Width > helpWidth {
		to.Width = helpWidth
	}
	return to.Wrap(text.String())
}

func usualFlagsOf(command *cli.Command) []cli.Flag {
	names, isListed := usualFlags[command.Name]
	if !isListed {
		isQuiet := func(flag cli.Flag) bool { return flag.Names()[0] == quietFlag }
		return slices.DeleteFunc(slices.Clone(command.Flags), isQuiet)
	}

	var flags []cli.Flag
	for _, name := range names {
		flags = append(flags, findFlag(command, name))
	}
	return flags
}

// describe returns a command's summary as a sentence, and then its description and examples.
func describe(command *cli.Command) string {
	summary := strings.ToUpper(command.Usage[:1]) + command.Usage[1:] + "."
	description := strings.TrimSpace(summary + "\n" + command.Description)
	return strings.Replace(description, ".\nExamples:", ".\n\nExamples:", 1)
}

// flagHelp splits the library's line about a flag, which is "NAMES [ NAMES ]\tUSAGE [$VARIABLE]".
func flagHelp(flag cli.Flag) (names, usage, variable string) {
	names, usage, _ = strings.Cut(flag.String(), "\t")
	names, _, _ = strings.Cut(names, " [ ")
	usage, variable, _ = strings.Cut(usage, " [$")
	return names, usage, strings.TrimSuffix(variable, "]")
}
