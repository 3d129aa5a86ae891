package registry

// This file reads what a registry holds now, past the cache and the mirrors.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/ref"
)

// heldIn is the oci.Source of one repository.
type heldIn struct {
	route route
	repo  *repository
}

func (h heldIn) Manifest(ctx context.Context, _ ref.Name, digest v1.Hash) ([]byte, error) {
	return h.read(ctx, "manifests/", digest)
}

func (h heldIn) Config(ctx context.Context, _ ref.Name, config v1.Descriptor) ([]byte, error) {
	return h.read(ctx, "blobs/", config.Digest)
}

func (h heldIn) read(ctx context.Context, kind string, digest v1.Hash) ([]byte, error) {
	req := documentRequest(ctx, http.MethodGet, h.repo, kind+digest.String())
	data, err := h.route.readDocument(req, func(http.Header) string { return digest.String() })
	if err != nil {
		return nil, fmt.Errorf("%s%s: %w", kind, digest, err)
	}
	return data, nil
}

func (h heldIn) top(ctx context.Context, tag string) (oci.Document, error) {
	data, err := h.route.readDocument(documentRequest(ctx, http.MethodGet, h.repo, "manifests/"+tag), announcedDigest)
	if err != nil {
		return oci.Document{}, err
	}
	return oci.Identify(data)
}

// entries returns those of an index, or one for a lone manifest, with the platform of its config.
func (h heldIn) entries(ctx context.Context, top oci.Document) ([]v1.Descriptor, error) {
	if top.MediaType.IsIndex() {
		return entriesOf(top)
	}

	content, err := oci.ReadContent(ctx, h, ref.Name{}, top)
	if err != nil {
		return nil, err
	}
	entry := top.Descriptor
	entry.Platform = &v1.Platform{}
	return []v1.Descriptor{entry}, json.Unmarshal(content.Configs[0].Bytes, entry.Platform)
}

// has asks for "manifests/DIGEST" or "blobs/DIGEST".
func (h heldIn) has(ctx context.Context, resource string) (bool, error) {
	err := h.route.send(documentRequest(ctx, http.MethodHead, h.repo, resource), nil)
	if IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// Expected is what a push leaves under one name.
type Expected struct {
	Scheme string // as the user wrote it, or empty
	Name   ref.Name
	// Top is the packed index or the lone manifest, and Manifests are those of the packed platforms.
	Top       v1.Hash
	Manifests []v1.Hash
	// NeedsTop: all of Top has to be there. Otherwise the tag may point at any index with Manifests.
	NeedsTop bool
}

// ErrOtherImage is a tag that does not lead to what is expected.
var ErrOtherImage = errors.New("its tag points at another image")

// Confirm follows a name down to its layers, as a pull would. IsNotFound knows the error for anything that is absent.
func (c *Client) Confirm(ctx context.Context, want Expected) error {
	repo := c.repository(Address{Scheme: want.Scheme, Host: want.Name.Host(), Path: want.Name.Path()})
	held := heldIn{route: c.routeTo(repo, repo.pullScope()), repo: repo}

	if want.Name.Tag != "" {
		if err := held.confirmTag(ctx, want); err != nil {
			return err
		}
	}

	roots := want.Manifests
	if want.NeedsTop {
		roots = []v1.Hash{want.Top}
	}
	for _, digest := range roots {
		if err := held.confirmBelow(ctx, want.Name, digest); err != nil {
			return err
		}
	}
	return nil
}

func (h heldIn) confirmTag(ctx context.Context, want Expected) error {
	top, err := h.top(ctx, want.Name.Tag)
	if err != nil || top.Digest == want.Top {
		return err
	}

	entries, _ := entriesOf(top) // A lone manifest has none.
	isUnlisted := func(digest v1.Hash) bool { return !lists(entries, digest) && digest != top.Digest }
	if slices.ContainsFunc(want.Manifests, isUnlisted) {
		return fmt.Errorf("%w, %s", ErrOtherImage, top.Digest)
	}
	return nil
}

func (h heldIn) confirmBelow(ctx context.Context, name ref.Name, digest v1.Hash) error {
	img, err := oci.ReadTop(ctx, h, name, digest)
	if err != nil {
		return err
	}
	content, err := oci.ReadContent(ctx, h, name, img.Top)
	if err != nil {
		return err
	}

	for _, layer := range content.Layers {
		resource := "blobs/" + layer.Digest.String()
		if err := h.route.send(documentRequest(ctx, http.MethodHead, h.repo, resource), nil); err != nil {
			return fmt.Errorf("%s: %w", resource, err)
		}
	}
	return nil
}
