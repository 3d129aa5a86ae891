package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/escape"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/phrase"
	"github.com/imgprep/imgprep/internal/planning"
	"github.com/imgprep/imgprep/internal/registry"
)

func packCommand() *cli.Command {
	file := own.textOr("output", bundle.DefaultName, "write to `FILE`, or with - to standard output")
	file.Aliases, file.EnvVars = []string{"o"}, variable("output-file") // IMGPREP_OUTPUT is the other commands' format.
	return &cli.Command{
		Name:  "pack",
		Usage: "fetch the images, and write a bundle",
		Description: "An image that imgprep.lock pins is fetched by its digest there, even if its tag has moved.\n" +
			"A run that fails leaves the earlier bundle as it was, and the next run resumes.",
		Flags: slices.Concat([]cli.Flag{
			file,
			own.text("since", "write a delta, without the layers of `OLD`: a bundle or a lock"),
			own.text("split", "write parts of at most `SIZE`, such as 4GiB or 700MB"),
			own.text("sign", "sign with the SSH private `KEY`; IMGPREP_PASSPHRASE may hold its passphrase"),
		}, requestFlags(), fetchFlags()),
		Action: runPack,
	}
}

func runPack(c *cli.Context) error {
	if err := wantArgs(c, 0, 0); err != nil {
		return err
	}
	path := cmp.Or(c.String("output"), bundle.DefaultName)
	partSize, err := parsePartSize(c, path)
	if err != nil {
		return err
	}
	if path == "-" && term.IsTerminal(int(os.Stdout.Fd())) {
		return hint.Errorf("standard output is a terminal").Hint("pipe the bundle somewhere, or give -o a file's name")
	}
	p := &bundle.Packing{Jobs: c.Int("jobs"), Progress: stderr.Progress()}
	if key := c.String("sign"); key != "" {
		file, err := stdin.Read(key, input.MaxSettings)
		if err != nil {
			return err
		}
		if p.Key, err = bundle.ParsePrivateKey(file, func() ([]byte, error) { return passphrase(key) }); err != nil {
			return err
		}
	}
	r, err := resolve(c, requestOptions(c))
	if err != nil {
		return err
	}
	return withClient(c, func(client *registry.Client) error {
		if err := fillPacking(c, client, r, p); err != nil {
			return err
		}
		return writeBundle(c, p, path, partSize)
	})
}

func parsePartSize(c *cli.Context, path string) (int64, error) {
	value := c.String("split")
	if value == "" {
		return 0, nil
	}
	size, err := humanize.ParseBytes(value)
	if err != nil || size < 1024 || size > math.MaxInt64/2 {
		return 0, hint.Errorf("--split %s is not a size of at least 1KiB", value).Hint("write it as 4GiB or 700MB")
	} else if path == "-" {
		return 0, hint.Errorf("a stream cannot be split").Hint("give -o a file's name")
	}
	return int64(size), nil
}

func passphrase(key string) ([]byte, error) {
	if phrase := os.Getenv("IMGPREP_PASSPHRASE"); phrase != "" {
		return []byte(phrase), nil
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return nil, hint.Errorf("%s needs a passphrase, and there is no terminal to ask on", key).Hint("set IMGPREP_PASSPHRASE")
	}
	fmt.Fprintf(os.Stderr, "Passphrase for %s: ", escape.Line(key))
	defer fmt.Fprintln(os.Stderr)
	return term.ReadPassword(int(os.Stdin.Fd()))
}

func fillPacking(c *cli.Context, client *registry.Client, r *planning.Result, p *bundle.Packing) (err error) {
	if p.Lock, err = r.Pinned(); err != nil {
		return err
	}
	if p.Lock == nil {
		if p.Lock, err = pin(c, client, r, r.LockFile); err != nil {
			return err
		}
	}
	p.Source, p.Lock.Since = client, nil // A lock that was taken out of a delta says so.
	if p.Images, err = (app.Registry{Client: client}).Walk(c.Context, p.Lock); err != nil || c.String("since") == "" {
		return err
	}
	base, images, err := bundle.OpenLock(c.Context, stdin, c.String("since"))
	if err == nil && images == nil {
		images, err = (app.Registry{Client: client}).Walk(c.Context, base)
	}
	if err != nil {
		return fmt.Errorf("--since: %w", err)
	}
	p.Lock.Since, p.Omit = base.Kubernetes, bundle.LayersOf(images)
	return nil
}

func writeBundle(c *cli.Context, p *bundle.Packing, path string, partSize int64) (err error) {
	written, to := bundle.Written{Files: []string{"standard output"}}, c.App.Writer
	if path == "-" {
		written.Size, err = p.WriteStream(c.Context, c.App.Writer)
	} else {
		written, err = p.WriteFile(c.Context, path, partSize)
	}
	if err != nil {
		return err
	}
	if path == "-" || sameAsStdout(path) {
		to = os.Stderr
	}
	name := written.Files[0]
	if len(written.Files) > 1 {
		name += " to " + written.Files[len(written.Files)-1]
	}
	stderr.EndProgress()
	_, err = fmt.Fprintf(to, "wrote %s: %s for Kubernetes %s (%s), %s\n", escape.Line(name), phrase.Count(len(p.Images), "image"),
		strings.Join(p.Lock.Kubernetes, ", "), strings.Join(p.Lock.Arch, ", "), phrase.Size(written.Size))
	return err
}

func sameAsStdout(path string) bool {
	file, fileErr := os.Stat(path)
	stdout, stdoutErr := os.Stdout.Stat()
	return fileErr == nil && stdoutErr == nil && os.SameFile(file, stdout)
}
