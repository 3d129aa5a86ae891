package locker

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/cache"
	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/resolver"
)

// lookup finds what the source has of one image.
type lookup struct {
	Locker
	draft, keep *lock.Lock
	running     project.Running // zero unless the request has the image under that key

	entry    lock.Entry // It ends without platforms if all of it is left out.
	leftOut  []lock.LeftOut
	warnings []string
}

func (l *lookup) run(ctx context.Context) error {
	l.running = l.draft.Request.FindRunning(l.entry.Name)
	if len(l.entry.Reasons) > 1 { // Whatever else names it may run on any node.
		l.running.Arch = nil
	}

	digest, err := l.digest(ctx)
	if err != nil {
		return l.leaveOut("", err)
	}
	walker := oci.Walker{Source: l.Source, Name: l.entry.Origin()}
	if l.entry.IsArtifact() {
		return l.readArtifact(ctx, walker, digest)
	}

	top, err := walker.Manifest(ctx, digest)
	if err != nil {
		return l.leaveOut("", err)
	}

	img := oci.Image{NamedArch: l.entry.Arch, Top: top}
	missing := l.selectVariants(ctx, walker, &img)
	if len(img.Variants) == 0 {
		return missing
	}
	if l.entry.WholeIndex && missing == nil {
		if img.WholeGraph, err = walker.Graph(ctx, top); err != nil {
			return l.leaveOut("", hint.Wrap(err).Hint("all its platforms are to be packed; for fewer, "+
				"give --image-arch '%s=%s'",
				ref.Split(l.entry.Name).Repo, strings.Join(l.draft.Arch, ",")))
		}
	}

	l.narrowToBuilt(img.Variants)
	l.entry = lock.NewMember(l.entry, img).Entry
	mayBeLocal := l.entry.Archive != "" || len(l.draft.Request.Source) > 0
	l.entry.OwnDigest = mayBeLocal && slices.ContainsFunc(img.Variants, oci.Variant.HasOwnDigest)
	return l.withArchHint(missing)
}

func (l *lookup) readArtifact(ctx context.Context, walker oci.Walker, digest v1.Hash) error {
	graph, err := walker.Artifact(ctx, digest)
	if err != nil {
		return err
	}

	artifact := l.entry.Artifact.With(graph)
	if _, archive, _ := chart.Of(graph); artifact.IsRendered() && archive.Digest.String() != artifact.Chart.Digest {
		return hint.Errorf("its tag no longer points at the chart that was rendered").
			Hint("run `imgprep lock` to follow it").No()
	}

	l.entry = artifact.Entry()
	return nil
}

// kept returns the digest at which the entry stays. One from an archive follows that file, and a chart its archive.
func (l *lookup) kept() (v1.Hash, bool) {
	if l.entry.IsArtifact() && l.entry.HasDigest() { // The plan was read from that very content.
		return l.entry.Digest, true
	}

	kept, isLocked := l.keep.Find(l.entry.Name)
	isOtherChart := kept.IsArtifact() && l.entry.IsArtifact() && !kept.Artifact.IsSameChart(*l.entry.Artifact)
	isRestated := l.draft.NewlyStatedDigest(l.entry.Name, l.keep) != ""
	return kept.Digest, isLocked && l.entry.Archive == "" && !isOtherChart && !isRestated
}

// selectVariants returns the first error that does not just leave an architecture out.
func (l *lookup) selectVariants(ctx context.Context, walker oci.Walker, img *oci.Image) (missing error) {
	var notBuilt error
	for _, arch := range l.draft.Arch {
		if !l.entry.IsFor(arch) {
			continue
		}

		variant, err := walker.Select(ctx, *img, arch, v1.Hash{})
		switch {
		case err == nil:
			img.Variants = append(img.Variants, variant)
		case l.mayLack(arch) && errors.Is(err, oci.ErrNoPlatform):
			notBuilt = err
		default:
			missing = cmp.Or(missing, l.leaveOut(arch, err))
		}
	}

	if len(img.Variants) == 0 && missing == nil && notBuilt != nil {
		return l.leaveOut("", notBuilt)
	}
	return missing
}

// mayLack reports whether an architecture is wanted only because of "--arch all", or is one that a running image
// was not seen on, so that the image need not have it.
func (l *lookup) mayLack(arch string) bool {
	requested := l.draft.Request.Arch
	isNamed := slices.ContainsFunc(requested, func(name string) bool { return ref.NormalArch(name) == arch })
	return l.running.MayLack(arch) || ((l.entry.WholeIndex || !l.entry.Required) && ref.HasAll(requested) && !isNamed)
}

func (l *lookup) digest(ctx context.Context) (v1.Hash, error) {
	if kept, ok := l.kept(); ok {
		return kept, nil
	}
	if l.running.Digest != "" {
		return l.runningDigest(ctx, l.running.Digest)
	}
	if read, ok := l.draft.Controller(l.entry.Name); ok { // Its tag may have moved since.
		return read.Digest, nil
	}

	resolve := l.Source.Resolve
	source, isRemote := l.Source.(remote)
	if isRemote && l.entry.IsCoverAddOn() && !l.isNeededHost(ref.Split(l.entry.Name).Host()) {
		resolve = source.ResolveWithShortTimeout
	}

	digest, err := resolve(ctx, l.entry.Origin())
	if errors.Is(err, cache.ErrMissing) { // Earlier releases cached upstream's tag under the image's own name.
		return resolve(ctx, ref.Split(l.entry.Name))
	}
	return digest, err
}

// isNeededHost reports whether a required image is on that registry, so that the run has to wait for it anyway.
func (l *lookup) isNeededHost(host string) bool {
	return slices.ContainsFunc(l.draft.Images, func(img lock.Entry) bool {
		return img.Required && img.From == "" && ref.Split(img.Name).Host() == host
	})
}

// leaveOut records an optional image that cannot be fetched, for one architecture or with "" for all.
// For a required image, or a failure that says nothing of the image, it returns the cause.
func (l *lookup) leaveOut(arch string, cause error) error {
	left := lock.LeftOut{Name: l.entry.Name, Arch: arch, Why: whyAbsent(cause)}
	_, isLocalFault := errors.AsType[*fs.PathError](cause)

	switch {
	case l.entry.Required:
		return l.withSourceHint(cause)
	case left.Why != "":
		l.warnings = append(l.warnings, left.String())
	case l.entry.IsCoverAddOn() && !isLocalFault: // The value may never have been an image.
		left.Why = lock.NoAnswer
		l.warnings = append(l.warnings, left.String()+": "+cause.Error())
	default:
		return cause
	}

	l.leftOut = append(l.leftOut, left)
	return nil
}

// whyAbsent is empty unless the error proves that there is no such image, or --offline kept it from being looked
// up. A failure to ask proves nothing.
func whyAbsent(err error) string {
	switch {
	case errors.Is(err, cache.ErrMissing):
		return lock.NotAsked
	case errors.Is(err, oci.ErrNotFound):
		return "not found"
	case errors.Is(err, oci.ErrDenied):
		return lock.Refused // Some registries do not tell the two apart.
	case errors.Is(err, oci.ErrNoPlatform):
		return lock.NotBuilt
	case errors.Is(err, oci.ErrSchema1):
		return "only in the schema 1 format"
	}
	return ""
}

// withSourceHint names the flag that gets one of kubeadm's images, or the sandbox image, in another way.
func (l *lookup) withSourceHint(err error) error {
	name := ref.Split(l.entry.Name)
	isPause := l.entry.Component == resolver.Sandbox || l.entry.Component == resolver.Pause
	isRenamed := l.entry.Component != resolver.Extra && l.entry.From == "" && !kubeadm.IsUpstream(name)

	switch {
	case isPause && errors.Is(err, oci.ErrSchema1):
		return hint.Wrap(err).
			Hint("or set the kubelet's --pod-infra-container-image to a later pause, and give that to --sandbox-image")
	case isRenamed && !errors.Is(err, oci.ErrNoPlatform) && l.entry.Component != resolver.Sandbox:
		return hint.Wrap(err).
			Hint("if %s is the registry inside the air gap, --from-upstream downloads from upstream and "+
				"keeps the names",
				name.Host())
	}
	return err
}

// withArchHint names the flag that packs an image for just the architectures that it has.
func (l *lookup) withArchHint(err error) error {
	var built []string
	for _, platform := range l.entry.Platforms {
		built = append(built, platform.Arch)
	}
	if !errors.Is(err, oci.ErrNoPlatform) {
		return err
	}

	return hint.Wrap(err).Hint("if it runs only on those nodes, give --image-arch '%s=%s'",
		ref.Split(l.entry.Name).Repo, strings.Join(built, ","))
}
