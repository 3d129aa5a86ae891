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

// Push is one copy of some bundles into a registry.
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
func (p Push) Run(ctx context.Context, bundles *bundle.Set, verify func() error) (*Published, error) {
	placed, err := placeOffers(Offers(bundles), p.To)
	if err != nil {
		return nil, err
	}
	if p.SettingsDir != "" {
		if err := pushedFiles(placed, p.To, p.Access, runtimesOf(bundles)).Check(p.SettingsDir); err != nil {
			return nil, err
		}
	}
	if err := verify(); err != nil {
		return nil, err
	}

	p.warnOfEach(placed, Placed.digestLoss)
	job := push.Job{
		Client: p.Client, Scheme: p.Address.Scheme, Layers: bundles, Uploads: uploadsOf(placed, bundles),
		DryRun: p.DryRun, Replaces: p.Replaces,
	}
	tagged := map[ref.Name]string{}
	job.Tagged = func(name ref.Name, digest v1.Hash) { tagged[name] = digest.String() }

	pushed, err := p.send(ctx, job)
	if err != nil {
		return nil, err
	}
	p.warnOfEach(placed, func(img Placed) string {
		if loss := img.SignatureLoss(cmp.Or(img.To.Digest, tagged[img.To], img.PushedDigest())); loss != "" {
			return loss + "; " + img.SignatureFix()
		}
		return ""
	})

	p.Access.PlainHTTP = p.Address.Scheme == "http" || (pushed != nil && pushed.PlainHTTP)
	result := describePush(placed, p.To, p.Access)
	result.Blobs, result.DryRun, result.Sources = pushed, p.DryRun, movedSources(bundles.Lock, placed)
	if p.SettingsDir == "" || p.DryRun {
		return result, nil
	}

	imageRepository := p.To.ImageRepository()
	if bundles.Lock.AddOnsOnly() {
		imageRepository = ""
	}
	files := pushedFiles(placed, p.To, p.Access, runtimesOf(bundles))
	return result, result.WriteFiles(files, p.SettingsDir, imageRepository)
}

// warnOfEach gives each warning once, however many bundles have its image.
func (p Push) warnOfEach(placed []Placed, warningOf func(Placed) string) {
	given := map[string]bool{"": true}
	for _, img := range placed {
		if warning := warningOf(img); !given[warning] {
			given[warning] = true
			p.Warn("%s", warning)
		}
	}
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
