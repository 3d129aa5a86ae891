package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/ui/console"
	"github.com/imgprep/imgprep/internal/ui/report"
	"github.com/imgprep/imgprep/internal/ui/screen"
)

// program is one run of imgprep, with its streams.
type program struct {
	stdin          *os.File
	stdout, stderr *os.File
	console        *console.Console
	app            *app.App
}

func newProgram(stdin, stdout, stderr *os.File) *program {
	p := &program{stdin: stdin, stdout: stdout, stderr: stderr, console: console.New(stderr)}
	p.app = app.New(stdin, p.console)
	return p
}

func (p *program) dispatch(ctx context.Context, args []string) error {
	root := p.newCLI()

	var help strings.Builder // The library writes nothing else.
	root.Writer = &help
	defer func() { _, _ = p.stdout.WriteString(screen.Of(p.stdout).Wrap(help.String())) }()

	if len(args) == 1 {
		err := root.RunContext(ctx, append(args, helpFlag))
		return cmp.Or[error](err, hint.Errorf("no command is given").Hint("`imgprep COMMAND --help` has examples"))
	}

	args, err := flagsFirst(root, args, p.console.Warn)
	if err != nil {
		return err
	}

	// A command line that is to be run has "--" before its arguments, which may be any words.
	if last := len(args) - 1; last > 1 && !slices.Contains(args, "--") {
		if args[last] == helpFlag {
			_, err := p.stdout.WriteString(shortHelp(findCommand(root, args[1:last]), screen.Of(p.stdout)))
			return err
		}
		args[last] = helpFlag
	}
	return root.RunContext(ctx, args)
}

// findCommand takes the name of a command, and perhaps that of its subcommand.
func findCommand(root *cli.App, names []string) *cli.Command {
	command := root.Command(names[0])
	if len(names) > 1 {
		return command.Command(names[1])
	}
	return command
}

// newCLI describes every command. Running one adds help flags to the description, so the commands
// that print it make a new one.
func (p *program) newCLI() *cli.App {
	root := &cli.App{
		Name:      "imgprep",
		Usage:     "get every image of a kubeadm cluster across an air gap",
		UsageText: "imgprep COMMAND [FLAGS] [ARGUMENTS]",
		Description: "Results go to standard output; notes and progress go to standard error.\n" +
			"Exit codes: 0: success; 1: a check failed; 2: the command could not run; 130: interrupted.",
		Commands: slices.Concat(
			inGroup("1. On the connected side", p.initCommand(), p.listCommand(), p.lockCommand(), p.packCommand(),
				p.diffCommand(), p.cacheCommand()),
			inGroup("2. On either side", p.inspectCommand(), p.verifyCommand(), p.signCommand()),
			inGroup("3. On a node", p.rebuildCommand(), p.extractCommand(), p.loadCommand(), p.preflightCommand(),
				p.checkCommand(), p.statusCommand(), p.pruneCommand()),
			inGroup("4. For a cluster", p.pushCommand(), p.serveCommand(), p.daemonSetCommand()),
			inGroup("5. About imgprep", p.versionCommand(), p.completionCommand(), p.manualCommand(),
				p.schemaCommand()),
		),
		ErrWriter:                 p.stderr,
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {}, // run decides the exit code.
	}

	for _, command := range root.Commands {
		addUsage(command, root.Name)
		addExamples(command)
		p.addQuiet(command)
	}
	return root
}

// inGroup puts commands under a heading of the help. Those are sorted, so each has a number.
func inGroup(heading string, commands ...*cli.Command) []*cli.Command {
	for _, command := range commands {
		command.Category = heading
	}
	return commands
}

const quietFlag = "quiet"

func (p *program) addQuiet(command *cli.Command) {
	command.Flags = append(command.Flags, &cli.BoolFlag{
		Name: quietFlag, Aliases: []string{"q"}, Usage: "print no notes and no progress",
		EnvVars: []string{variableFor(quietFlag)}, DisableDefaultText: true,
	})
	command.Before = func(c *cli.Context) error {
		if c.Bool(quietFlag) {
			p.console.BeQuiet()
		}
		return nil
	}

	for _, subcommand := range command.Subcommands {
		p.addQuiet(subcommand)
	}
}

// addUsage gives a command its usage line, and makes that line the hint of each of its usage errors.
func addUsage(command *cli.Command, parent string) {
	name := parent + " " + command.Name
	command.UsageText = strings.TrimSpace(name + " [FLAGS] " + command.ArgsUsage)
	command.HideHelpCommand = true

	withUsage := func(err error) error {
		return hint.Wrap(err).Hint("usage: %s; --help has examples", command.UsageText)
	}
	command.OnUsageError = func(_ *cli.Context, err error, _ bool) error { return withUsage(err) }

	action := command.Action
	command.Action = func(c *cli.Context) error {
		err := action(c)
		if _, isUsage := errors.AsType[*app.UsageError](err); isUsage {
			return withUsage(err)
		}
		return err
	}

	for _, subcommand := range command.Subcommands {
		addUsage(subcommand, name)
	}
}

// withSubcommands returns a command, followed by its subcommands.
func withSubcommands(command *cli.Command) []*cli.Command {
	return append([]*cli.Command{command}, command.Subcommands...)
}

// printer takes the progress bars away, as a result is about to be printed.
func (p *program) printer(format report.Format) report.Printer {
	p.console.EndProgress()
	return report.Printer{To: p.stdout, Format: format, Screen: screen.Of(p.stdout)}
}
