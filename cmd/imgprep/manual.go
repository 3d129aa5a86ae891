package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/urfave/cli/v2"
)

func manualCommand() *cli.Command {
	return &cli.Command{
		Name:  "manual",
		Usage: "print the command reference, as a manual page",
		Flags: []cli.Flag{own.toggle("markdown", "print it as Markdown")},
		Action: func(c *cli.Context) error {
			page := []byte("# Command reference\n\n<!-- Written by `make docs`. -->\n\n" + reference(newApp()))
			if !c.Bool("markdown") {
				page = md2man.Render([]byte("% imgprep 1\n\n# NAME\n\nimgprep - " + c.App.Usage + "\n\n# DESCRIPTION\n\n" + reference(newApp())))
			}
			_, err := c.App.Writer.Write(page)
			return err
		},
	}
}

// reference describes each command with its own flags, and then once each the flags that several share.
func reference(app *cli.App) string {
	var out strings.Builder
	fmt.Fprintf(&out, "`%s`\n\n%s\n\n", app.UsageText, app.Description)
	out.WriteString("Flags work before or after arguments. Each has a variable: `--cache-dir` is `IMGPREP_CACHE_DIR`.\n" +
		"A flag that takes a list may be repeated, and unless it takes paths, it is also parted at commas.\n")
	shared := map[group][]string{}
	for _, top := range app.VisibleCommands() {
		for _, command := range append([]*cli.Command{top}, top.Subcommands...) {
			usage := strings.ToUpper(command.Usage[:1]) + command.Usage[1:] + ".\n" + command.Description
			fmt.Fprintf(&out, "\n## %s\n\n%s\n\n", command.UsageText, strings.TrimSpace(usage))
			names := map[group][]string{}
			for _, flag := range command.Flags {
				g, line := describeFlag(flag)
				if g != requestGroup && g != registryGroup {
					out.WriteString(line)
				} else if names[g] = append(names[g], "`--"+flag.Names()[0]+"`"); !slices.Contains(shared[g], line) {
					shared[g] = append(shared[g], line)
				}
			}
			if count := len(names[requestGroup]); count == len(requestFlags()) {
				out.WriteString("- The request flags.\n")
			} else if count > 0 {
				out.WriteString("- The request flags that name no version, config, project or lock.\n")
			}
			if len(names[registryGroup]) > 0 {
				fmt.Fprintf(&out, "- Of the registry flags: %s.\n", strings.Join(names[registryGroup], ", "))
			}
		}
	}
	for _, g := range []group{requestGroup, registryGroup} {
		slices.Sort(shared[g])
		fmt.Fprintf(&out, "\n## %s flags\n\n%s", g, strings.Join(shared[g], ""))
	}
	return strings.ReplaceAll(out.String(), "\n\n\n", "\n\n")
}

func describeFlag(flag cli.Flag) (g group, line string) {
	if categorized, ok := flag.(cli.CategorizableFlag); ok {
		g = group(categorized.GetCategory())
	}
	names, usage, _ := strings.Cut(flag.String(), "\t")
	names, _, _ = strings.Cut(names, " [ ") // how a list flag shows that it repeats
	usage, name, _ := strings.Cut(usage, " [$")
	if name = strings.TrimSuffix(name, "]"); name != "" && name != variable(flag.Names()[0])[0] {
		usage += "; its variable is `" + name + "`"
	}
	return g, fmt.Sprintf("- `%s`: %s\n", names, usage)
}
