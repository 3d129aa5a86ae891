package app

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/imgprep/imgprep/internal/atomicfile"
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/input"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/planning"
)

// StdoutPath is the output path that stands for standard output.
const StdoutPath = "-"

// PackOptions are the options of Pack.
type PackOptions struct {
	PlanOptions
	// Output is the bundle's path, or "-" for Stdout.
	Output string
	Stdout io.Writer
	// PartSize, if not zero, splits the bundle into parts of at most that many bytes.
	PartSize int64
	// Since is the bundle or the lock that a delta builds on.
	Since string
	// SigningKey is the path of an SSH private key. Passphrase is called only if it is encrypted.
	SigningKey string
	Passphrase func() ([]byte, error)
}

// Packed is a bundle that has been written.
type Packed struct {
	bundle.Written
	Lock *lock.Lock
}

// Pack fetches the plan's images and writes a bundle.
func (a *App) Pack(ctx context.Context, o PackOptions) (*Packed, error) {
	if err := guardOutput(ctx, o); err != nil {
		return nil, err
	}
	key, err := a.readSigningKey(o)
	if err != nil {
		return nil, err
	}
	result, err := a.resolve(ctx, o.PlanOptions, planning.UseLock)
	if err != nil {
		return nil, err
	}

	f, err := a.openFetcher(ctx, o.Registry, result.Settings)
	if err != nil {
		return nil, err
	}
	defer f.close()

	packing := &bundle.Packing{Source: f.client, Jobs: f.jobs, Key: key, Progress: a.Console.Progress()}
	source, files, err := a.filesForPack(ctx, f, result, o)
	if err != nil {
		return nil, err
	}
	packing.Lock, err = a.lockForPack(ctx, f, result, o.Registry.Offline)
	if err != nil {
		return nil, err
	}
	packing.Files = source
	packing.Lock.SetFiles(files)
	a.warnOfPulls(result.WithUses(packing.Lock))
	a.warnOfSignatures(packing.Lock)

	packing.Images, err = f.readMembers(ctx, packing.Lock)
	if err != nil {
		return nil, withCoverHint(err, packing.Lock)
	}

	if o.Since != "" {
		if err := a.omitBase(ctx, f, packing, o); err != nil {
			return nil, fmt.Errorf("--since: %w", err)
		}
	}

	written, err := writeBundle(ctx, packing, o)
	if err != nil {
		return nil, withCoverHint(err, packing.Lock)
	}
	return &Packed{Written: written, Lock: packing.Lock}, nil
}

// guardOutput comes first, so that no download is in vain. Of the inputs, only the base can be a bundle.
func guardOutput(ctx context.Context, o PackOptions) error {
	if o.Output == StdoutPath {
		return nil
	}

	var inputs []string
	switch o.Since {
	case "":
	case input.StdinPath:
		inputs = []string{"/dev/stdin"}
	default:
		inputs = bundle.Files(ctx, o.Since)
	}
	return bundle.GuardOutput(ctx, o.Output, o.PartSize > 0, inputs)
}

// withCoverHint is for a cover image that its registry has promised, and then does not deliver.
func withCoverHint(err error, l *lock.Lock) error {
	for _, entry := range l.Images {
		if entry.IsCoverAddOn() && strings.Contains(err.Error(), entry.Name+": ") {
			err = hint.Wrap(err).Hint("%s is only cover; if it never runs, --exclude it", entry.Name)
		}
	}
	return err
}

// readSigningKey returns nil if the bundle is not to be signed.
func (a *App) readSigningKey(o PackOptions) (*bundle.PrivateKey, error) {
	if o.SigningKey == "" {
		return nil, nil
	}

	file, err := a.Files.Read(o.SigningKey, input.MaxSettings)
	if err != nil {
		return nil, err
	}
	return bundle.ParsePrivateKey(file, o.Passphrase)
}

// lockForPack is the lock file if that matches the plan, or else a new lock that keeps its digests.
func (a *App) lockForPack(ctx context.Context, f *fetcher, result *planning.Result, offline bool) (*lock.Lock, error) {
	l, err := result.MatchingLock()
	if err != nil {
		return nil, err
	}

	// Only a plan that was resolved again has the images that the lock left out.
	if l == nil || (l.HasUnasked() && !offline && result.IsResolved()) {
		return a.newLock(ctx, f, result, result.Lock)
	}

	l.Since = nil // A lock that was extracted from a delta still names that delta's base.
	return a.refreshUses(result, l), nil
}

// omitBase makes the bundle a delta, without the layers and files of a base bundle or lock.
func (a *App) omitBase(ctx context.Context, f *fetcher, packing *bundle.Packing, o PackOptions) error {
	base, members, err := bundle.OpenLock(ctx, a.Files, o.Since)
	if err != nil {
		return err
	}

	mayBeOnlyCopy := members == nil || o.Since == input.StdinPath || atomicfile.IsStream(o.Since)
	if mayBeOnlyCopy && a.holdsBundleOf(ctx, o.Output, base) {
		return hint.Errorf("%s is the base itself, and the delta would replace it", o.Output).
			Hint("give -o another name")
	}
	if members == nil { // A lock does not list its layers.
		members, err = f.readMembers(ctx, f.withReadableSignatures(ctx, base))
		if err != nil {
			return err
		}
	}

	packing.Lock.Since = base.AsBase()
	packing.Omit = bundle.LayersOf(members)
	packing.BaseFiles = base.Files
	return nil
}

func (a *App) holdsBundleOf(ctx context.Context, output string, l *lock.Lock) bool {
	if output == StdoutPath || atomicfile.IsStream(output) {
		return false
	}

	held, _, err := bundle.OpenLock(ctx, a.Files, output)
	return err == nil && lock.Diff(held.Outline(), l.Outline()).Empty()
}

func writeBundle(ctx context.Context, packing *bundle.Packing, o PackOptions) (bundle.Written, error) {
	if o.Output != StdoutPath {
		return packing.WriteFile(ctx, o.Output, o.PartSize)
	}

	size, err := packing.WriteStream(ctx, o.Stdout)
	return bundle.Written{Files: []string{"standard output"}, Size: size}, err
}
