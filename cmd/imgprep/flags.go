package main

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/project"
	"github.com/imgprep/imgprep/internal/report"
)

// group is a heading of the help. The empty one is for a command's own flags.
type group string

const (
	own           group = ""
	requestGroup  group = "Request"
	registryGroup group = "Registry"
	nodeGroup     group = "Node"
)

func variable(flag string) []string {
	return []string{"IMGPREP_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))}
}

func (g group) text(name, usage string) *cli.StringFlag {
	return &cli.StringFlag{Name: name, Usage: usage, Category: string(g), EnvVars: variable(name)}
}

func (g group) textOr(name, value, usage string) *cli.StringFlag {
	flag := g.text(name, usage)
	flag.Value = value
	return flag
}

func (g group) list(name, usage string) cli.Flag {
	return &cli.StringSliceFlag{Name: name, Usage: usage, Category: string(g), EnvVars: variable(name), KeepSpace: true}
}

func (g group) toggle(name, usage string) cli.Flag {
	return &cli.BoolFlag{Name: name, Usage: usage, Category: string(g), EnvVars: variable(name), DisableDefaultText: true}
}

// items returns a list flag's values, parted at commas unless they are paths.
func items(c *cli.Context, name string) (values []string) {
	for _, value := range c.StringSlice(name) {
		values = append(values, project.SplitList(name, value)...)
	}
	return slices.DeleteFunc(values, func(value string) bool { return value == "" })
}

// formatFlag is -o on a command that reports.
func formatFlag(more ...report.Format) cli.Flag {
	var names []string
	for _, format := range append([]report.Format{report.Text, report.JSON, report.YAML}, more...) {
		names = append(names, string(format))
	}
	flag := own.textOr("output", names[0], "print as `FORMAT`: "+strings.Join(names, ", "))
	flag.Aliases = []string{"o"}
	flag.Action = func(_ *cli.Context, value string) error {
		if value != "" && !slices.Contains(names, strings.ToLower(value)) {
			return hint.Errorf("unknown format %q", value).Hint("here -o takes %s; to write a file, use >", strings.Join(names, ", "))
		}
		return nil
	}
	return flag
}

// printer takes the progress bars away, as a result is about to be printed.
func printer(c *cli.Context) report.Printer {
	stderr.EndProgress()
	return report.Printer{To: c.App.Writer, Format: report.Format(strings.ToLower(c.String("output")))}
}
