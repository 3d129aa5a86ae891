package app

import (
	"context"
	"os"
	"regexp"
	"slices"

	"github.com/imgprep/imgprep/internal/bundle/delta"
	"github.com/imgprep/imgprep/internal/sys/hint"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan"
	"github.com/imgprep/imgprep/internal/plan/project"
)

// DiffOptions are the options of Diff.
type DiffOptions struct {
	// PlanOptions apply to a side that is a version.
	PlanOptions
	// From and To are each a Kubernetes version, or the path of a lock or a bundle.
	From, To string
	// Keys apply to each side that is a bundle, and there must be one.
	Keys Keys
}

var versionPrefix = regexp.MustCompile(`^[vV]?\d+\.\d+`)

// Diff returns what changes between two versions, locks or bundles.
func (a *App) Diff(ctx context.Context, o DiffOptions) (lock.Changes, error) {
	defer a.addFetcher(&o.PlanOptions).close()

	before, err := a.readSide(ctx, o.From, o.Keys)
	if err != nil {
		return lock.Changes{}, err
	}
	after, err := a.readSide(ctx, o.To, o.Keys)
	if err != nil {
		return lock.Changes{}, err
	}
	if o.Keys != nil && !before.isBundle && !after.isBundle {
		return lock.Changes{}, hint.Errorf("neither %s nor %s is a bundle, so there is no signature", o.From, o.To).
			Hint("name the signed bundle, or leave out --key")
	}

	changes, err := a.compareSides(ctx, o, before.Document, after.Document)
	changes.Unconfirmed = slices.Concat(before.unconfirmed, after.unconfirmed)
	return changes, err
}

func (a *App) compareSides(ctx context.Context, o DiffOptions, before, after lock.Document) (lock.Changes, error) {
	if before.Lock != nil && after.Lock != nil {
		changes, err := lock.Compare(before, after)
		changes.AddFiles(before.Packer(), after.Packer())
		return changes, err
	}

	// A version says nothing of names, files or doubts.
	from, err := a.lockOrDraft(ctx, o.PlanOptions, o.From, before.Lock, after.Lock)
	if err != nil {
		return lock.Changes{}, err
	}
	to, err := a.lockOrDraft(ctx, o.PlanOptions, o.To, after.Lock, before.Lock)
	if err != nil {
		return lock.Changes{}, err
	}
	return lock.Diff(from, to), nil
}

// side is one argument of Diff. A version has no lock.
type side struct {
	lock.Document
	isBundle    bool
	unconfirmed []string
}

// readSide takes a file whose name looks like a version for a file.
func (a *App) readSide(ctx context.Context, arg string, keys Keys) (side, error) {
	info, err := os.Stat(arg)
	if isFile := err == nil && !info.IsDir(); !isFile && versionPrefix.MatchString(arg) {
		return side{}, nil
	}
	if bundle.IsLockFile(arg) {
		document, err := lock.ReadDocument(a.Files, arg)
		return side{Document: document}, err
	}

	d, err := delta.OpenAny(ctx, a.Files, arg)
	if err != nil {
		return side{}, err
	}
	defer d.Close()

	s := side{Document: d.Layered.Document(), isBundle: true}
	if d.IsBinary() {
		s.unconfirmed = []string{d.Layered.Name() + " is a binary delta; " + d.Unconfirmed()}
	}
	if keys == nil {
		return s, nil
	}
	return s, a.checkSignature(d.Layered, keys)
}

// lockOrDraft takes one argument, with its own lock and the other side's. Each is nil for a version.
func (a *App) lockOrDraft(ctx context.Context, o PlanOptions, arg string, own, other *lock.Lock) (*lock.Lock, error) {
	if own != nil {
		return own, nil
	}

	// Use the other side's architecture and runtime, so that they do not show as changes.
	var settings project.Settings
	if other != nil {
		settings = nodeSettingsOf(other)
	}
	settings.K8s = []string{arg}

	result, err := plan.FromSettings(settings, a.planningOptions(o, plan.UseLock)).Resolve(ctx)
	if err != nil {
		return nil, err
	}
	return result.Draft, nil
}

func nodeSettingsOf(l *lock.Lock) project.Settings {
	return project.Settings{
		Arch:            l.Arch,
		Role:            string(l.Role),
		ImageRepository: l.Request.ImageRepository,
		Runtimes:        l.Request.Runtimes,
		SandboxImages:   l.Request.SandboxImages,
		NoCover:         l.Request.NoCover,
		Signatures:      l.Request.Signatures,
	}
}
