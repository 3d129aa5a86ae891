package app

import (
	"context"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/bundle/extract"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// ExtractOptions are the options of Extract.
type ExtractOptions struct {
	BundleOptions
	Dir string
	// Force replaces files that differ.
	Force bool
}

// Extract verifies a bundle's files, and writes them. It returns what it wrote beside the error for a delta whose
// base has not been extracted.
func (a *App) Extract(ctx context.Context, o ExtractOptions) (*extract.Result, error) {
	const namesShown = 5

	b, err := bundle.Open(ctx, a.Files, o.Path)
	if err != nil {
		return nil, err
	}
	defer b.Close()

	if err := a.checkSignature(b, o.Keys); err != nil {
		return nil, err
	}
	if len(b.Lock.Files) == 0 {
		return nil, hint.Errorf("%s carries no files", b.Name()).
			Hint("pack with --file or --binaries; images go to a node with `imgprep load`")
	}

	inputs := append(bundle.Files(ctx, o.Path), "/dev/stdin", b.SignatureFile())
	inputs = append(inputs, o.Keys...)

	defer a.Console.EndProgress()
	options := extract.Options{Dir: o.Dir, Force: o.Force, Inputs: inputs, Progress: a.Console.Progress()}
	result, err := extract.Files(ctx, b, options)
	if err != nil {
		return nil, err
	}

	if len(result.InBase) > 0 {
		err = hint.Errorf("%s is a delta, and %s lacks these files of its base: %s",
			b.Name(), o.Dir, phrase.Some(result.InBase, namesShown)).
			Hint("extract the base there first, and then the delta, each with --force").No()
	}
	return &result, err
}
