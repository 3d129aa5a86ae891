package registry

import (
	"context"
	"errors"
	"net/http"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/ref"
)

var acceptManifests = http.Header{"Accept": {
	string(types.OCIImageIndex), string(types.DockerManifestList), string(types.OCIManifestSchema1), string(types.DockerManifestSchema2),
}}

// Manifest implements oci.Source.
func (c *Client) Manifest(ctx context.Context, name ref.Name, digest v1.Hash) ([]byte, error) {
	return c.document(ctx, name, "manifests/", digest)
}

// Config implements oci.Source.
func (c *Client) Config(ctx context.Context, name ref.Name, config v1.Descriptor) ([]byte, error) {
	return c.document(ctx, name, "blobs/", config.Digest)
}

func (c *Client) document(ctx context.Context, name ref.Name, kind string, digest v1.Hash) ([]byte, error) {
	if data, err := c.Cache.Read(digest); err == nil {
		return data, nil
	}
	return c.fetchDocument(ctx, name, kind+digest.String(), func(http.Header) string { return digest.String() })
}

func (c *Client) fetchDocument(ctx context.Context, name ref.Name, tail string, want func(http.Header) string) ([]byte, error) {
	repo, mismatches := c.repository(c.locate(name)), 0
	r := request{repo: repo, method: http.MethodGet, tail: tail, header: acceptManifests}
	data, err := c.read(ctx, r, oci.MaxDocument, func(h http.Header, data []byte) error {
		digest := want(h)
		if digest == "" || digest == oci.Sum(data).String() {
			return nil
		}
		if _, err := oci.Identify(data); errors.Is(err, oci.ErrSchema1) { // Its digest leaves out its signature.
			return permanent{err}
		}
		err := hint.Errorf("%s sent other bytes for %s", repo.name, digest).Hint("the registry's copy is damaged, or a proxy alters it")
		if mismatches++; mismatches == 3 {
			return permanent{err}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, c.Cache.Write(data)
}

// Tag returns the digest that a name points at now, or offline what it last pointed at.
func (c *Client) Tag(ctx context.Context, name ref.Name) (v1.Hash, error) {
	if name.Digest != "" {
		return v1.NewHash(name.Digest)
	}
	if c.Offline {
		digest, err := c.Cache.Tag(name.String())
		if err != nil {
			return digest, hint.Errorf("it is %w, and --offline is given", err).Hint("run the command once with a network")
		}
		return digest, nil
	}
	data, err := c.fetchDocument(ctx, name, "manifests/"+name.Tag, func(h http.Header) string {
		if digest := h.Get("Docker-Content-Digest"); strings.HasPrefix(digest, "sha256:") {
			return digest
		}
		return ""
	})
	if err != nil {
		return v1.Hash{}, err
	}
	return oci.Sum(data), c.Cache.SetTag(name.String(), oci.Sum(data))
}
