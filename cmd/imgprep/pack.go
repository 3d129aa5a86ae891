package main

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"github.com/imgprep/imgprep/internal/app"
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/sys/escape"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/ui/console"
	"github.com/imgprep/imgprep/internal/ui/report"
)

const (
	minPartSize = 1024
	maxPartSize = math.MaxInt64 / 2 // so that sums of sizes cannot overflow

	passphraseVariable = "IMGPREP_PASSPHRASE"
)

func (p *program) packCommand() *cli.Command {
	own := []cli.Flag{
		outputFileFlag(bundle.DefaultName, variableFor("output-file"), "write to `FILE`, or with - to standard output"),
		ownFlags.list("since",
			"write a delta, without the layers of `OLD`: a bundle, a lock, or the receipts of nodes"),
		ownKeyFlag("pack"),
		ownFlags.toggle("binary", "write a compact bundle, or with --since binary differences, for rebuild"),
		ownFlags.text("split", "write parts of at most `SIZE`, such as 4GiB or 700MB"),
		ownFlags.text("sign", signingKeyUsage),
	}

	return &cli.Command{
		Name:  "pack",
		Usage: "download the images, and write a bundle",
		Description: "An image in imgprep.lock is downloaded by its locked digest, even if its tag has moved.\n" +
			"A run that fails leaves the earlier bundle as it was, and the next run resumes.",
		Flags:  slices.Concat(own, requestFlags(), fetchFlags()),
		Action: p.pack,
	}
}

func (p *program) pack(c *cli.Context) error {
	since := listValues(c, "since", whole)
	if len(since) == 0 {
		return withArgs(0, 0, func(c *cli.Context) error { return p.packSince(c, nil) })(c)
	}
	return p.packSince(c, append(since, c.Args().Slice()...)) // So `--since *.lock` works.
}

func (p *program) packSince(c *cli.Context, since []string) error {
	if c.IsSet("sign") && c.String("sign") == "" { // An unset shell variable must not leave a bundle unsigned.
		return hint.Errorf("--sign or %s is empty", variableFor("sign")).Hint("name the key, or leave it out")
	}
	partSize, err := parsePartSize(c.String("split"))
	if err != nil {
		return err
	}

	options := app.PackOptions{
		PlanOptions:     planOptions(c),
		Output:          cmp.Or(c.String("output"), bundle.DefaultName),
		OutputIsDefault: !c.IsSet("output"),
		Stdout:          p.stdout,
		PartSize:        partSize,
		Since:           since,
		Keys:            keysOf(c),
		Binary:          c.Bool("binary"),
		SigningKey:      c.String("sign"),
	}
	options.Passphrase = func() ([]byte, error) { return p.askPassphrase(options.SigningKey) }
	if err := p.checkStream(options.Output, options.PartSize); err != nil {
		return err
	}

	p.warnIfOnlyAName(options.Output)

	packed, err := p.app.Pack(c.Context, options)
	if err != nil {
		return err
	}
	return p.printPacked(options.Output, packed)
}

func (p *program) printPacked(output string, packed *app.Packed) error {
	printer := p.printer(report.Text)
	if p.isStdout(output) {
		printer.To = p.stderr // The summary must not end up in the bundle.
	}
	return printer.Packed(packed.Written, packed.Lock, packed.WholeSize)
}

// warnIfOnlyAName is for an output that seems to choose a format or a compression.
func (p *program) warnIfOnlyAName(output string) {
	compressed := []string{".gz", ".tgz", ".zst", ".xz", ".bz2", ".zip"}

	switch {
	case isFormatName(output):
		p.console.Warn("-o names the file to write, so it will be called %s; the name chooses no format", output)
	case slices.Contains(compressed, strings.ToLower(filepath.Ext(output))):
		p.console.Warn("%s is only a name: the bundle is a plain tar, whose layers are compressed already", output)
	}
}

func isFormatName(word string) bool {
	formats := []report.Format{report.Text, report.JSON, report.YAML, "yml", report.JUnit, report.CycloneDX}
	return slices.Contains(formats, report.Format(strings.ToLower(word)))
}

// parsePartSize returns zero if the bundle is not to be split.
func parsePartSize(value string) (int64, error) {
	if value == "" {
		return 0, nil
	}

	size, err := humanize.ParseBytes(value)
	if err != nil || size < minPartSize || size > maxPartSize {
		return 0, hint.Errorf("--split %s is not a size of at least 1KiB", value).Hint("write it as 4GiB or 700MB")
	}
	return int64(size), nil
}

// checkStream refuses what cannot be done with a bundle on standard output.
func (p *program) checkStream(output string, partSize int64) error {
	switch {
	case output != app.StdoutPath:
		return nil
	case partSize > 0:
		return hint.Errorf("a stream cannot be split").Hint("give -o a file name")
	case console.IsTerminal(p.stdout):
		return hint.Errorf("standard output is a terminal").Hint("pipe the bundle somewhere, or give -o a file name")
	}
	return nil
}

// isStdout is true for "-", and also for a path such as /dev/stdout.
func (p *program) isStdout(path string) bool {
	if path == app.StdoutPath {
		return true
	}

	file, fileErr := os.Stat(path)
	stdout, stdoutErr := p.stdout.Stat()
	return fileErr == nil && stdoutErr == nil && os.SameFile(file, stdout)
}

func (p *program) askPassphrase(key string) ([]byte, error) {
	if passphrase := os.Getenv(passphraseVariable); passphrase != "" {
		return []byte(passphrase), nil
	}
	if !console.IsTerminal(p.stdin) {
		return nil, hint.Errorf("%s needs a passphrase, and there is no terminal to ask on", key).
			Hint("set %s", passphraseVariable)
	}

	_, _ = fmt.Fprintf(p.stderr, "Passphrase for %s: ", escape.Line(key))
	passphrase, err := term.ReadPassword(int(p.stdin.Fd()))
	_, _ = fmt.Fprintln(p.stderr)
	return passphrase, err
}
