package app

import (
	"context"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/sys/atomicfile"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/input"
)

// SignOptions are the options of Sign.
type SignOptions struct {
	Path string
	// Base, if it is set, confirms the rest of a delta first.
	Base string
	// SigningKey is the path of an SSH private key, or of a public one whose private key ssh-agent holds. Passphrase is
	// called only if it is encrypted.
	SigningKey string
	Passphrase func() ([]byte, error)
}

// Sign verifies a bundle, and adds a signature to the file beside it. The bundle that it returns is closed.
func (a *App) Sign(ctx context.Context, o SignOptions) (*bundle.Bundle, error) {
	if o.Path == input.StdinPath || atomicfile.IsStream(o.Path) {
		return nil, hint.Errorf("%s is not a regular file, "+
			"so no .sig file can be written beside it", input.Name(o.Path)).
			Hint("save the bundle, and name that file")
	}
	key, err := a.readSigningKey(PackOptions{SigningKey: o.SigningKey, Passphrase: o.Passphrase})
	if err != nil {
		return nil, err
	}
	verified, err := a.Verify(ctx, VerifyOptions{BundleOptions: BundleOptions{Path: o.Path}, Base: o.Base})
	if err != nil {
		return nil, err
	}

	if verified.IsBinary && verified.Unconfirmed != "" {
		a.Console.Note("the signature is of the content that %s lists; %s", verified.Name(), verified.Unconfirmed)
	}
	return verified.Bundle, verified.Sign(key)
}
