package app

import (
	"context"
	"io"
	"slices"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/lock/locker"
	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// StdoutPath is the output path that stands for standard output.
const StdoutPath = bundle.StdoutPath

// PackOptions are the options of Pack.
type PackOptions struct {
	PlanOptions
	// Output is the bundle's path, or "-" for Stdout.
	Output string
	// OutputIsDefault lets a side bundle be written to NAME.tar, so that it does not replace the project's.
	OutputIsDefault bool
	Stdout          io.Writer
	// PartSize, if not zero, splits the bundle into parts of at most that many bytes.
	PartSize int64
	// Since is the bundle or the lock that a delta builds on, or the receipts of nodes.
	Since []string
	// Keys must have signed each bundle that is read.
	Keys Keys
	// Binary makes the delta one of binary differences, or without Since makes the bundle compact.
	Binary bool
	// SigningKey is the path of an SSH private key. Passphrase is called only if it is encrypted.
	SigningKey string
	Passphrase func() ([]byte, error)
}

func (o PackOptions) output() bundle.Output {
	return bundle.Output{Path: o.Output, Stdout: o.Stdout, PartSize: o.PartSize}
}

// Packed is a bundle that has been written.
type Packed struct {
	bundle.Written
	Lock *lock.Lock
	// WholeSize is set for a delta, and is that of the bundle which it stands for.
	WholeSize int64
}

// Pack fetches the plan's images and writes a bundle.
func (a *App) Pack(ctx context.Context, o PackOptions) (*Packed, error) {
	defer a.addFetcher(&o.PlanOptions).close()

	if err := o.output().Guard(ctx, o.Since...); err != nil { // It comes first, so that no download is in vain.
		return nil, err
	}
	receipts, err := a.readReceipts(o)
	if err != nil {
		return nil, err
	}
	key, err := a.readSigningKey(o)
	if err != nil {
		return nil, err
	}
	result, err := a.resolve(ctx, o.locking(true), plan.UseLock)
	if err != nil {
		return nil, err
	}

	if result.IsSideBundle && o.OutputIsDefault {
		o.Output = result.Settings.Name + ".tar"
	}
	// A bundle that is cut or combined may be the only copy of what the new one leaves out.
	read := slices.Concat(result.Settings.ImagesFrom, result.Settings.Source, o.Since)
	if err := o.output().Guard(ctx, read...); err != nil {
		return nil, err
	}

	if err := a.checkBundlesRead(ctx, result.Settings, o); err != nil {
		return nil, err
	}

	carried, err := o.fetcher.filesOf(ctx, result)
	if err != nil {
		return nil, err
	}
	k, err := o.fetcher.lockerOf(ctx, result.Inputs, result.Draft)
	if err != nil {
		return nil, err
	}

	if carried.Local, err = o.fetcher.storesOf(ctx, result.Inputs); err != nil {
		return nil, err
	}
	files, err := carried.ForBundle(ctx, bundle.Files(ctx, o.Output), key)
	if err != nil {
		return nil, err
	}

	packing := &bundle.Packing{
		Source: k.Source, FetchFile: carried.Fetch, Jobs: k.Jobs, Key: key, Progress: a.Console.Progress(),
	}
	if packing.Lock, err = a.lockForPack(ctx, k, result, o.Registry.Offline); err != nil {
		return nil, err
	}
	packing.Lock.SetFiles(files)
	if err := a.foresee(ctx, k, packing.Lock, result.Settings.Site); err != nil {
		return nil, err
	}

	packing.Members, err = k.Members(ctx, packing.Lock)
	if err != nil {
		return nil, packing.Lock.WithExcludeHint(err)
	}

	for _, receipt := range receipts {
		a.warnOfSkippedMinor(receipt, packing.Lock)
	}
	if receipts != nil {
		return packForNodes(ctx, packing, receipts, o)
	}
	if len(o.Since) > 0 {
		return a.packDelta(ctx, result.Inputs, packing, o)
	}

	if o.Binary {
		return a.packCompact(ctx, packing, o)
	}
	written, err := packing.Write(ctx, o.output())
	return &Packed{Written: written, Lock: packing.Lock}, packing.Lock.WithExcludeHint(err)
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
func (a *App) lockForPack(ctx context.Context, k locker.Locker, result *plan.Result, offline bool) (*lock.Lock, error) {
	l, err := result.Locked()
	if err != nil {
		return nil, err
	}

	if len(l.Extra) > 0 {
		return nil, hint.Errorf("%s has entries of a kind that this imgprep cannot pack", result.LockPath).
			Hint("use the imgprep that wrote it, or a later one")
	}

	// Only a plan that was resolved again has the images that the lock left out.
	asksAgain := l.HasUnasked() && !offline && result.IsResolved()
	lacksCharts := len(l.WithoutUnlocked().Artifacts) < len(l.Artifacts)
	if result.MatchesLock() && !asksAgain && !lacksCharts {
		result.NoteIfBehind(l)
		return l, nil
	}

	if l, err = k.Lock(ctx, result.Draft, result.Lock); err != nil {
		return nil, err
	}
	result.AddDoubts(l)
	if unlocked := result.Unlocked(l); unlocked != "" {
		a.Console.Warn("%s", unlocked)
	}
	return l, nil
}

// checkBundlesRead requires that the base, each archive and each source is a bundle with those signatures.
func (a *App) checkBundlesRead(ctx context.Context, settings project.Settings, o PackOptions) error {
	if o.Keys == nil {
		return nil
	}
	paths := slices.Concat(o.Since, settings.ImagesFrom, settings.Source)
	if len(paths) == 0 || slices.Contains(paths, input.StdinPath) {
		return UsageErrorf("--key checks the files of --since, --images-from and --source; to sign, give --sign")
	}

	for _, path := range bundle.Distinct(paths) {
		if _, err := a.readSignedLock(ctx, BundleOptions{Path: path, Keys: o.Keys}); err != nil {
			return err
		}
	}
	return nil
}
