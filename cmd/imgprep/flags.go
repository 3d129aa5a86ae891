package main

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/ui/report"
)

// flagGroup is a heading of the help. Its methods make flags that each have an environment variable.
type flagGroup string

const (
	ownFlags      flagGroup = "" // a command's own flags have no heading
	requestGroup  flagGroup = "Settings"
	registryGroup flagGroup = "Registry"
	nodeGroup     flagGroup = "Node"
)

func variableFor(flag string) string {
	return "IMGPREP_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

func (g flagGroup) text(name, usage string) *cli.StringFlag {
	return g.textOr(name, "", usage)
}

func (g flagGroup) textOr(name, value, usage string) *cli.StringFlag {
	return &cli.StringFlag{
		Name: name, Usage: usage, Category: string(g), EnvVars: []string{variableFor(name)}, Value: value,
	}
}

func (g flagGroup) list(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{
		Name: name, Usage: usage, Category: string(g), EnvVars: []string{variableFor(name)}, KeepSpace: true,
	}
}

func (g flagGroup) toggle(name, usage string) cli.Flag {
	return &cli.BoolFlag{
		Name: name, Usage: usage, Category: string(g), EnvVars: []string{variableFor(name)}, DisableDefaultText: true,
	}
}

func (g flagGroup) number(name string, value int, usage string) cli.Flag {
	return &cli.IntFlag{
		Name: name, Usage: usage, Category: string(g), EnvVars: []string{variableFor(name)}, Value: value,
	}
}

func (g flagGroup) duration(name string, value time.Duration, usage string) cli.Flag {
	return &cli.DurationFlag{
		Name: name, Usage: usage, Category: string(g), EnvVars: []string{variableFor(name)}, Value: value,
	}
}

// isTyped says whether a text flag has a value that its variable did not give, which may be set for other commands.
func isTyped(c *cli.Context, name string) bool {
	return c.String(name) != "" && c.String(name) != os.Getenv(variableFor(name))
}

// listValues returns the items of a list flag, without the empty ones.
func listValues(c *cli.Context, name string, split func(string) []string) []string {
	var items []string
	for _, value := range c.StringSlice(name) {
		items = append(items, split(value)...)
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// whole is the split of a list of paths, which may hold commas.
func whole(value string) []string {
	return []string{value}
}

// outputFileFlag is -o on a command that writes a file. It has a variable of its own, since
// IMGPREP_OUTPUT is the other commands' format.
func outputFileFlag(value, variable, usage string) cli.Flag {
	flag := ownFlags.textOr("output", value, usage)
	flag.Aliases = []string{"o"}
	flag.EnvVars = []string{variable}
	return flag
}

// formatFlag is -o on a command that reports.
func formatFlag(more ...report.Format) cli.Flag {
	var names []string
	for _, format := range append([]report.Format{report.Text, report.JSON, report.YAML}, more...) {
		names = append(names, string(format))
	}
	choices := strings.Join(names, ", ")

	flag := ownFlags.textOr("output", string(report.Text), "print as `FORMAT`: "+choices)
	flag.Aliases = []string{"o"}
	flag.Action = func(_ *cli.Context, value string) error {
		if value == "" || slices.Contains(names, strings.ToLower(value)) {
			return nil
		}
		return hint.Errorf("unknown format %q", value).Hint("here -o takes %s; to write a file, use >", choices)
	}
	return flag
}

// isFormatFlag tells the two kinds of -o apart.
func isFormatFlag(flag cli.Flag) bool {
	text, isText := flag.(*cli.StringFlag)
	return isText && slices.Contains(text.EnvVars, variableFor("output"))
}

func formatOf(c *cli.Context) report.Format {
	return report.Format(strings.ToLower(c.String("output")))
}
