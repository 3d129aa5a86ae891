// Command imgprep resolves, packs, loads and checks the container images of an offline kubeadm install.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/console"
	"github.com/imgprep/imgprep/internal/hint"
)

// The exit codes.
const (
	exitOK          = 0
	exitNo          = 1
	exitNoAnswer    = 2
	exitInterrupted = 130
)

// cleanupTime is how long an interrupted command may take to end. One that waits for input never would.
const cleanupTime = 3 * time.Second

// errNo ends a command whose report has already said no.
var errNo = errors.New("the answer is no")

var stderr console.Console

func main() {
	// A command that is over in a moment should not wait for a collection of its first few megabytes.
	usual := debug.SetGCPercent(400)
	time.AfterFunc(50*time.Millisecond, func() { debug.SetGCPercent(usual) })
	os.Exit(run(os.Args))
}

func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	done := make(chan error, 1)
	go func() {
		app := newApp()
		args, err := flagsFirst(app, args)
		if err == nil {
			err = app.RunContext(ctx, args)
		}
		done <- err
	}()
	var err error
	select {
	case err = <-done:
	case <-ctx.Done():
		stop() // A second signal ends the process at once.
		select {
		case err = <-done:
		case <-time.After(cleanupTime):
			err = ctx.Err()
		}
		if err != nil {
			stderr.EndProgress()
			stderr.Say("error", "interrupted")
			return exitInterrupted
		}
	}
	stderr.EndProgress()
	return exitCode(err)
}

func exitCode(err error) int {
	switch {
	case err == nil:
		return exitOK
	case errors.Is(err, errNo):
		return exitNo
	}
	for _, line := range errorLines(err) {
		stderr.Say("error", "%s", line)
	}
	hints := hint.Of(err)
	if len(hints) == 0 && (errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG)) {
		hints = []string{"free some space or write elsewhere; for a medium that limits a file's size, pack with --split"}
	}
	for _, line := range hints {
		stderr.Say("hint", "%s", line)
	}
	if hint.IsNo(err) {
		return exitNo
	}
	return exitNoAnswer
}

// errorLines gives each of several errors a line, and folds those that differ only in their image.
func errorLines(err error) (lines []string) {
	var joined interface{ Unwrap() []error }
	if !errors.As(err, &joined) || len(joined.Unwrap()) < 2 {
		return []string{err.Error()}
	}
	var causes []string
	subjects := map[string][]string{}
	for line := range strings.SplitSeq(err.Error(), "\n") {
		subject, cause, _ := strings.Cut(line, ": ")
		if strings.Contains(subject, " ") || cause == "" {
			subject, cause = "", line
		}
		if !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
		subjects[cause] = append(subjects[cause], subject)
	}
	for _, cause := range causes {
		lines = append(lines, strings.TrimPrefix(strings.Trim(strings.Join(subjects[cause], ", "), ", ")+": "+cause, ": "))
	}
	return lines
}

func newApp() *cli.App {
	app := &cli.App{
		Name:      "imgprep",
		Usage:     "get every image of a kubeadm cluster across an air gap",
		UsageText: "imgprep COMMAND [FLAGS] [ARGUMENTS]",
		Description: "Results go to standard output; notes and progress go to standard error.\n" +
			"Exit codes: 0 fine; 1 the answer is no; 2 no answer; 130 interrupted.",
		Commands: []*cli.Command{
			listCommand(), lockCommand(), packCommand(), inspectCommand(), verifyCommand(), loadCommand(), checkCommand(), preflightCommand(),
			diffCommand(), pruneCommand(), pushCommand(), serveCommand(), daemonSetCommand(), cacheCommand(), versionCommand(),
			completionCommand(), manualCommand(),
		},
		DisableSliceFlagSeparator: true,
		ExitErrHandler:            func(*cli.Context, error) {},
	}
	setUp(app.Commands, "imgprep")
	return app
}

func setUp(commands []*cli.Command, parent string) {
	for _, command := range commands {
		name := parent + " " + command.Name
		command.UsageText = strings.TrimSpace(name + " [FLAGS] " + command.ArgsUsage)
		command.HideHelpCommand = true
		command.OnUsageError = func(c *cli.Context, err error, _ bool) error { return usageError(c, "%w", err) }
		setUp(command.Subcommands, name)
	}
}

func usageError(c *cli.Context, format string, args ...any) error {
	return hint.Errorf(format, args...).Hint("usage: %s; --help lists the flags", c.Command.UsageText)
}
