package publish

import (
	"cmp"
	"context"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/image/registry"
	"github.com/imgprep/imgprep/internal/image/registry/push"
	"github.com/imgprep/imgprep/internal/sys/progress"
)

// Push is one copy of a bundle into a registry.
type Push struct {
	Client *registry.Client
	// Address is the registry's, with the scheme that the user wrote. To starts with the same.
	Address registry.Address
	To      Destination
	// DryRun writes nothing. Replaces lets a tag's platform get other content.
	DryRun, Replaces bool
	// Access has the CA, if any.
	Access Access
	// SettingsDir, if set, takes the nodes' files.
	SettingsDir string
	Progress    progress.Tracker
	Warn        func(format string, args ...any)
}

// Run copies the images, under the names that kubeadm will ask for. It calls verify once those are known to be free
// of collisions, and before anything is sent.
func (p Push) Run(ctx context.Context, b *bundle.Bundle, verify func() error) (*Published, error) {
	placed, err := Place(b.Lock.Kubeadm, b.Members, p.To)
	if err != nil {
		return nil, err
	}
	if p.SettingsDir != "" {
		if err := pushedFiles(placed, p.To, p.Access, b.Lock.Request.Runtimes).Check(p.SettingsDir); err != nil {
			return nil, err
		}
	}
	if err := verify(); err != nil {
		return nil, err
	}

	job := push.Job{
		Client: p.Client, Scheme: p.Address.Scheme, Layers: b, Uploads: p.uploadsOf(placed),
		DryRun: p.DryRun, Replaces: p.Replaces,
	}
	tagged := map[ref.Name]string{}
	job.Tagged = func(name ref.Name, digest v1.Hash) { tagged[name] = digest.String() }

	pushed, err := p.send(ctx, job)
	if err != nil {
		return nil, err
	}
	for _, img := range placed {
		if loss := img.SignatureLoss(cmp.Or(img.To.Digest, tagged[img.To], img.PushedDigest())); loss != "" {
			p.Warn("%s; %s", loss, img.SignatureFix())
		}
	}

	p.Access.PlainHTTP = p.Address.Scheme == "http" || (pushed != nil && pushed.PlainHTTP)
	result := describePush(placed, p.To, p.Access)
	result.Blobs, result.DryRun, result.Sources = pushed, p.DryRun, movedSources(b.Lock, placed)
	if p.SettingsDir == "" || p.DryRun {
		return result, nil
	}

	imageRepository := p.To.ImageRepository()
	if b.Lock.AddOnsOnly() {
		imageRepository = ""
	}
	files := pushedFiles(placed, p.To, p.Access, b.Lock.Request.Runtimes)
	return result, result.WriteFiles(files, p.SettingsDir, imageRepository)
}

func (p Push) uploadsOf(placed []Placed) []push.Upload {
	var uploads []push.Upload
	for _, img := range placed {
		uploads = append(uploads, push.Upload{Image: img.Image, To: img.To, TagsManifest: img.TagsManifest})

		// A registry may collect a manifest that no tag leads to, and the image's own tag may move.
		if img.To.Digest != "" {
			keeper := img.To
			keeper.Tag = "digest-" + strings.TrimPrefix(keeper.Digest, "sha256:")
			uploads = append(uploads, push.Upload{Image: img.Image, To: keeper})
		}

		if warning := img.digestLoss(); warning != "" {
			p.Warn("%s", warning)
		}
	}
	return uploads
}

// send returns nil for a dry run that finds no registry, as on the other side of the gap, or may not ask it.
func (p Push) send(ctx context.Context, job push.Job) (*push.Counts, error) {
	if !p.DryRun {
		job.Progress = p.Progress
	} else if err := p.Client.Ping(ctx, p.Address); err != nil {
		p.Warn("what would be sent is not known: %v", err)
		return nil, ctx.Err()
	}

	pushed, err := job.Run(ctx)
	if p.DryRun && push.IsUnprepared(err) {
		first, _, _ := strings.Cut(err.Error(), "\n")
		p.Warn("what would be sent is not known; log in, and create the project if there is none: %s", first)
		return nil, nil
	}
	return &pushed, err
}
