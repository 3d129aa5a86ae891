package carry

import (
	"context"
	"slices"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// ForBundle returns the files of a bundle, for which the Set is then the source. outputs are the bundle's own files,
// and key, which may be nil, is what signs it.
func (r *Request) ForBundle(ctx context.Context, outputs []string, key *bundle.PrivateKey) ([]lock.File, error) {
	if err := r.gather(ctx); err != nil {
		return nil, err
	}
	for _, output := range outputs {
		if err := r.refuseOutput(output); err != nil {
			return nil, err
		}
	}
	if r.Plan.Settings.Binaries {
		if err := r.addPacker(); err != nil {
			return nil, err
		}
	}

	files, err := r.Describe(ctx, r.Plan.Lock)
	if err != nil {
		return nil, err
	}
	if err := r.checkForSecrets(files, key); err != nil {
		return nil, err
	}
	r.protectSecrets(files)
	return files, r.compareWithLock(files)
}

func (r *Request) checkForSecrets(files []lock.File, key *bundle.PrivateKey) error {
	for _, file := range files {
		if key != nil && file.Digest == key.FileDigest {
			return hint.Errorf("the private key of --sign would be carried, as %s", file.Name()).
				Hint("move it elsewhere")
		}
	}
	return r.refuseGitLogins()
}

// protectSecrets takes a file that seems to hold credentials for a private one, whatever its mode.
func (r *Request) protectSecrets(files []lock.File) {
	const namesShown = 5

	secret := r.SeemSecret()
	if len(secret) > 0 {
		r.Warn("these may contain credentials, and a bundle is not encrypted: %s", phrase.Some(secret, namesShown))
	}

	var private []string
	for i, file := range files {
		if file.IsPrivate || slices.Contains(secret, file.Path) {
			files[i].IsPrivate = true
			private = append(private, file.Path)
		}
	}
	if len(private) > 0 {
		r.Note("only you may read the bundle, since it has private files: %s", phrase.Some(private, namesShown))
	}
}

// compareWithLock fails if the lock is for this very request, and has other files. If flags ask for something else,
// it warns of the files that have changed.
func (r *Request) compareWithLock(files []lock.File) error {
	locked := r.Plan.Lock
	if locked == nil {
		return nil
	}

	isForThisRequest := r.Plan.Draft.Request.CarriesSameFiles(locked.Request) && r.Plan.MatchesLock()
	if stale := r.stale(files); stale == nil || !r.Plan.HasFlags() || isForThisRequest {
		return stale
	}

	isProgram := func(file lock.File) bool { return file.Program != "" }
	var changes lock.Changes
	changes.AddFiles(locked.Files, slices.DeleteFunc(slices.Clone(files), isProgram))
	for _, change := range changes.Changed {
		r.Warn("%s has changed since %s was written", change.Name, r.Plan.LockPath)
	}
	return nil
}
