package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/oci"
	"github.com/imgprep/imgprep/internal/parallel"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/resolver"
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

// Pin fills a new lock with the plan's images. An image that keep holds stays at its digest there.
func (c *Client) Pin(ctx context.Context, l *lock.Lock, plan *resolver.Plan, keep *lock.Lock) error {
	images, leftOut := make([]lock.Image, len(plan.Images)), make([][]lock.LeftOut, len(plan.Images))
	errs := parallel.Each(ctx, len(images), c.Jobs, func(i int) (err error) {
		images[i], leftOut[i], err = c.pin(ctx, plan.Images[i], plan.Arch, keep)
		return about(plan.Images[i].Name, err)
	})
	if err := errors.Join(errs...); err != nil {
		return err
	}
	l.Images = slices.DeleteFunc(images, func(img lock.Image) bool { return len(img.Platforms) == 0 })
	l.LeftOut = slices.Concat(leftOut...)
	l.Sort()
	return nil
}

func (c *Client) pin(ctx context.Context, planned resolver.Image, arches []string, keep *lock.Lock) (lock.Image, []lock.LeftOut, error) {
	img := oci.Image{Image: lock.Unpinned(planned), Ref: ref.Split(planned.Name)}
	var leftOut []lock.LeftOut
	excuse := func(arch string, err error) error {
		why := absence(err)
		if why == "" || planned.Required {
			return err
		}
		leftOut = append(leftOut, lock.LeftOut{Name: planned.Name, Arch: arch, Why: why})
		return nil
	}
	if err := c.top(ctx, &img, keep); err != nil {
		err = excuse("", err)
		return img.Image, leftOut, err
	}
	if planned.Arch != "" {
		arches = []string{planned.Arch}
	}
	for _, arch := range arches {
		if v, err := oci.Select(ctx, c, &img, arch); err == nil {
			img.Platforms, img.Variants = append(img.Platforms, v.Pin()), append(img.Variants, v)
		} else if err := excuse(arch, err); err != nil {
			return img.Image, nil, err
		}
	}
	if whole := img.Whole().Digest; whole != img.Digest {
		img.Packed = whole.String()
	}
	return img.Image, leftOut, nil
}

func (c *Client) top(ctx context.Context, img *oci.Image, keep *lock.Lock) (err error) {
	if kept, ok := keep.Find(img.Name); ok {
		img.Digest = kept.Digest
	} else if img.Digest, err = c.Tag(ctx, img.Ref); err != nil {
		return err
	}
	data, err := c.Manifest(ctx, img.Ref, img.Digest)
	if err == nil {
		img.Top, err = oci.Identify(data)
	}
	return err
}

// absence says why an image is not to be had, if that is certain. A failure to ask is no absence.
func absence(err error) string {
	e, _ := errors.AsType[*statusError](err)
	switch {
	case status(err) == http.StatusNotFound, errors.Is(err, cache.ErrMissing):
		return "not found"
	case e != nil && !e.redirected && (e.code == http.StatusUnauthorized || e.code == http.StatusForbidden):
		return "not found, or not public" // Some registries do not tell the two apart.
	case errors.Is(err, oci.ErrNoPlatform):
		return "not built for this architecture"
	case errors.Is(err, oci.ErrSchema1):
		return "only in the schema 1 format"
	}
	return ""
}

// Walk reads the documents of every image of a lock, by digest.
func (c *Client) Walk(ctx context.Context, l *lock.Lock) ([]oci.Image, error) {
	images := make([]oci.Image, len(l.Images))
	errs := parallel.Each(ctx, len(images), c.Jobs, func(i int) (err error) {
		images[i], err = oci.Walk(ctx, c, l.Images[i])
		return about(l.Images[i].Name, err)
	})
	return images, errors.Join(errs...)
}

// Moved returns the tags of a lock that now point elsewhere, or nowhere.
func (c *Client) Moved(ctx context.Context, l *lock.Lock) ([]lock.Change, error) {
	changes := make([]lock.Change, len(l.Images))
	errs := parallel.Each(ctx, len(changes), c.Jobs, func(i int) error {
		img := l.Images[i]
		now, err := c.Tag(ctx, ref.Split(img.Name))
		changes[i] = lock.Change{Name: img.Name, Field: "digest", From: img.Digest.String(), To: now.String()}
		if status(err) == http.StatusNotFound {
			changes[i].To, err = "nothing", nil
		}
		return about(img.Name, err)
	})
	return slices.DeleteFunc(changes, func(c lock.Change) bool { return c.From == c.To }), errors.Join(errs...)
}

func about(image string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", image, err)
	}
	return nil
}
