package main

import (
	"fmt"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/sys/set"
)

const (
	markdownHead = "# Command reference\n\n<!-- Written by `make docs`. -->\n\n"
	manPageHead  = "%% imgprep 1\n\n# NAME\n\nimgprep - %s\n\n# DESCRIPTION\n\n"

	flagRules = "Flags work before or after arguments. " +
		"Each has an environment variable: `--cache-dir` is `IMGPREP_CACHE_DIR`.\n" +
		"A flag that takes a list may be repeated, and unless it takes paths, its value may be comma-separated.\n" +
		"An empty value on the command line gets a warning, since it usually comes from an unset shell variable.\n" +
		"Every command takes `--quiet` or `-q`, which leaves out notes and progress. `NO_COLOR` turns colour off.\n"
)

func (p *program) manualCommand() *cli.Command {
	return &cli.Command{
		Name:   "manual",
		Usage:  "print the command reference, as a man page",
		Flags:  []cli.Flag{ownFlags.toggle("markdown", "print it as Markdown")},
		Action: p.manual,
	}
}

func (p *program) manual(c *cli.Context) error {
	root := p.newCLI()
	page := []byte(markdownHead + reference(root))
	if !c.Bool("markdown") {
		page = md2man.Render([]byte(fmt.Sprintf(manPageHead, root.Usage) + reference(root)))
	}

	_, err := p.stdout.Write(page)
	return err
}

// referencePage describes each command with its own flags, and then once each the flags that several share.
type referencePage struct {
	text   strings.Builder
	shared map[flagGroup][]string // the lines of the shared flags
}

func reference(root *cli.App) string {
	page := &referencePage{shared: map[flagGroup][]string{}}
	fmt.Fprintf(&page.text, "`%s`\n\n%s\n\n%s", root.UsageText, root.Description, flagRules)

	for _, top := range root.VisibleCommands() {
		for _, command := range withSubcommands(top) {
			page.addCommand(command)
		}
	}

	for _, group := range []flagGroup{requestGroup, registryGroup} {
		lines := set.Sorted(page.shared[group])
		fmt.Fprintf(&page.text, "\n## %s flags\n\n%s", group, strings.Join(lines, ""))
	}
	return strings.ReplaceAll(page.text.String(), "\n\n\n", "\n\n")
}

func (page *referencePage) addCommand(command *cli.Command) {
	fmt.Fprintf(&page.text, "\n## %s\n\n%s\n\n", command.UsageText, describe(command))

	sharedNames := map[flagGroup][]string{}
	for _, flag := range command.Flags {
		if flag.Names()[0] == quietFlag {
			continue
		}

		group := groupOf(flag)
		if group != requestGroup && group != registryGroup {
			page.text.WriteString(flagLine(flag))
			continue
		}
		sharedNames[group] = append(sharedNames[group], "`--"+flag.Names()[0]+"`")
		page.shared[group] = append(page.shared[group], flagLine(flag))
	}

	switch len(sharedNames[requestGroup]) {
	case len(requestFlags()):
		page.text.WriteString("- All of the [settings flags](#settings-flags).\n")
	case len(versionlessFlags()):
		page.text.WriteString(
			"- The [settings flags](#settings-flags) that name no version, config, project or lock.\n")
	}
	if names := sharedNames[requestGroup]; len(names) > 0 && len(names) < len(versionlessFlags()) {
		fmt.Fprintf(&page.text, "- Of the settings flags: %s.\n", strings.Join(names, ", "))
	}
	if names := sharedNames[registryGroup]; len(names) > 0 {
		fmt.Fprintf(&page.text, "- Of the registry flags: %s.\n", strings.Join(names, ", "))
	}
}

func groupOf(flag cli.Flag) flagGroup {
	if categorized, ok := flag.(cli.CategorizableFlag); ok {
		return flagGroup(categorized.GetCategory())
	}
	return ownFlags
}

func flagLine(flag cli.Flag) string {
	names, usage, variable := flagHelp(flag)
	if variable != variableFor(flag.Names()[0]) {
		usage += "; its variable is `" + variable + "`"
	}
	return fmt.Sprintf("- `%s`: %s\n", names, usage)
}
