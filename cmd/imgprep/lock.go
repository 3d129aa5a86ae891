package main

import (
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/atomicfile"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/phrase"
	"github.com/imgprep/imgprep/internal/planning"
	"github.com/imgprep/imgprep/internal/registry"
	"github.com/imgprep/imgprep/internal/report"
)

func lockCommand() *cli.Command {
	file := own.text("output", "write to `FILE`, as --lock does")
	file.Aliases, file.EnvVars = []string{"o"}, variable("lock")
	return &cli.Command{
		Name:        "lock",
		Usage:       "pin every image to its digests, in imgprep.lock",
		Description: "Each tag is looked up anew, and what changed in the lock is printed.",
		Flags: slices.Concat([]cli.Flag{
			file, own.toggle("check", "write nothing, and exit 1 if the request has changed or a tag has moved (--offline skips the tags)"),
			own.toggle("keep", "keep the digests of the images that the lock already pins"),
		}, requestFlags(), fetchFlags()),
		Action: runLock,
	}
}

func runLock(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	o := requestOptions(c)
	o.Writing, o.IgnoreLock = true, !c.Bool("check") && !c.Bool("keep")
	if file := c.String("output"); file != "" {
		o.Lock = file
	}
	r, err := resolve(c, o)
	if err != nil {
		return err
	}
	if c.Bool("check") {
		return checkLock(c, r)
	}
	return withClient(c, func(client *registry.Client) error { return writeLock(c, client, r) })
}

func writeLock(c *cli.Context, client *registry.Client, r *planning.Result) error {
	var keep *lock.Lock
	if c.Bool("keep") {
		keep = r.LockFile
	}
	l, err := pin(c, client, r, keep)
	if err != nil {
		return err
	}
	data, err := l.Marshal()
	if err != nil {
		return err
	}
	if r.LockPath == "-" {
		_, err = c.App.Writer.Write(data)
		return err
	}
	if err := atomicfile.Write(r.LockPath, data); err != nil {
		return err
	}
	stderr.Note("%s pins %s", r.LockPath, phrase.Count(len(l.Images), "image"))
	if r.LockFile == nil {
		return nil
	}
	return report.Printer{To: c.App.Writer}.Changes(lock.Diff(r.LockFile.Outline(), l.Outline()))
}

func checkLock(c *cli.Context, r *planning.Result) error {
	if r.LockFile == nil {
		return hint.Errorf("there is no %s", r.LockPath).Hint("run `imgprep lock`").No()
	}
	if err := r.LockFile.Stale(r.LockPath, r.Plan); err != nil {
		return err
	}
	if c.Bool("offline") {
		stderr.Note("%s matches the request; its tags were not looked up", r.LockPath)
		return nil
	}
	return withClient(c, func(client *registry.Client) error {
		moved, err := (app.Registry{Client: client}).Moved(c.Context, r.LockFile)
		if err != nil {
			return err
		}
		if len(moved) == 0 {
			stderr.Note("%s matches the request, and no tag has moved", r.LockPath)
			return nil
		}
		if err := (report.Printer{To: c.App.Writer}).Changes(lock.Changes{Changed: moved}); err != nil {
			return err
		}
		return hint.Errorf("%s moved since %s was written", phrase.Count(len(moved), "tag"), r.LockPath).
			Hint("run `imgprep lock` to follow; until then, pack keeps to the locked digests").No()
	})
}
