package registry

import (
	"context"
	"errors"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
)

// ResolveGuess is ResolveWithShortTimeout for a name that need not exist. It also caches a registry's no, so that the
// answer is the same offline.
func (c *Client) ResolveGuess(ctx context.Context, name ref.Name) (v1.Hash, error) {
	const absent, present = "absent", "present"
	key := "guess " + name.String()
	if c.Offline {
		if answer, _ := c.recall(key); string(answer) == absent {
			return v1.Hash{}, oci.ErrNotFound
		}
		return c.Resolve(ctx, name)
	}

	digest, err := c.ResolveWithShortTimeout(ctx, name)
	if err == nil && name.Digest != "" { // Nothing has been asked yet.
		_, err = c.document(ctx, name, v1.Descriptor{MediaType: oci.AnyManifest, Digest: digest})
	}
	switch {
	case errors.Is(err, oci.ErrNotFound) || errors.Is(err, oci.ErrDenied):
		return v1.Hash{}, errors.Join(err, c.remember(key, []byte(absent)))
	case err != nil:
		return v1.Hash{}, err
	}
	return digest, c.remember(key, []byte(present))
}
