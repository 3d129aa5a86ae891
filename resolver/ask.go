package resolver

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// kubeadmImage is an image that kubeadm lists or deploys, in kubeadm's spelling. It has one reason.
type kubeadmImage struct {
	Image
	unlisted  bool // kubeadm deploys the image, but does not list it
	neverRuns bool // kubeadm lists the image, but deploys another
}

// missingDataError is a hole in the release data, which a real kubeadm can fill.
type missingDataError struct{ error }

func missingData(format string, args ...any) error {
	return &missingDataError{fmt.Errorf(format, args...)}
}

// kubeadmImages returns what kubeadm deploys: as a real kubeadm answers if the caller has one, and
// else as the release data says.
func (r *resolution) kubeadmImages(t *target, arch string) ([]kubeadmImage, error) {
	known := *t
	known.kubeadm = knownInPlaceOf(t.kubeadm)
	fromData, dataErr := r.imagesFromData(&known, arch)

	_, dataMissing := errors.AsType[*missingDataError](dataErr)
	if dataErr != nil && !dataMissing {
		return nil, dataErr
	}

	if err := r.askOnce(t, !dataMissing); err != nil {
		return nil, err
	}
	if t.answer != nil {
		return imagesFromAnswer(t, arch, fromData), nil
	}

	if dataMissing {
		return nil, hint.Wrap(dataErr).
			Hint("let imgprep ask kubeadm %s: put it on PATH, or give --kubeadm PATH", t.kubeadm).
			Hint("or give --fetch-kubeadm to download the official binary")
	}

	if !isUpstreamRelease(t.kubeadm) {
		r.doubtVendor(t.kubeadm)
	}
	if isLaterPatch(t.kubeadm) {
		r.doubtLaterPatch(t.kubeadm, known.kubeadm)
	}
	return fromData, nil
}

// knownInPlaceOf returns the release whose data is taken for a kubeadm: upstream's for a vendor's build, and the
// newest known patch for a later one. Either may pick other tags for pause, CoreDNS and etcd.
func knownInPlaceOf(kubeadm release.Version) release.Version {
	if kubeadm.IsVendors() {
		kubeadm = kubeadm.Core()
	}
	if kubeadm.Prerelease() == "" && isLaterPatch(kubeadm) {
		kubeadm, _ = release.NewestPatch(kubeadm.Major(), kubeadm.Minor())
	}
	return kubeadm
}

// isLaterPatch reports whether the data has earlier patches of a kubeadm's minor, and no later ones.
func isLaterPatch(kubeadm release.Version) bool {
	newest, isKnownMinor := release.NewestPatch(kubeadm.Major(), kubeadm.Minor())
	return isKnownMinor && kubeadm.Patch() > newest.Patch()
}

func isUpstreamRelease(v release.Version) bool {
	return v.Prerelease() == "" && v.Metadata() == ""
}

// askOnce sets the target's answer, if the caller has one. It serves every architecture.
func (r *resolution) askOnce(t *target, dataHasAnswer bool) error {
	if t.wasAsked || r.req.Ask == nil || t.rules.NoListCommand {
		return nil
	}
	t.wasAsked = true

	question, err := r.questionFor(t)
	if err != nil {
		return err
	}
	question.Known = dataHasAnswer && knownInPlaceOf(t.kubeadm).Cmp(t.kubeadm) == 0
	question.LaterPatch = dataHasAnswer && isUpstreamRelease(t.kubeadm) && isLaterPatch(t.kubeadm)

	t.answer, err = r.req.Ask(question)
	return err
}

func (r *resolution) doubtVendor(version release.Version) {
	r.plan.Doubts = set.Add(r.plan.Doubts, Doubt{
		Subject: kubeadm.DoubtSubject(version.String()),
		What: fmt.Sprintf("kubeadm %s is a vendor's, and is taken to pick what upstream's %s does",
			version, version.Core()),
		Fix: fmt.Sprintf("give the vendor's binary to --kubeadm, so that it is asked; "+
			"or, if the suffix is only a package's revision, give %s", version.Core()),
	})
}

func (r *resolution) doubtLaterPatch(version, newest release.Version) {
	r.plan.Doubts = set.Add(r.plan.Doubts, Doubt{
		Subject: kubeadm.DoubtSubject(version.String()),
		What: fmt.Sprintf("kubeadm %s is newer than imgprep's table of releases, and is assumed to pick the etcd, "+
			"CoreDNS and pause that %s does", version, newest),
		Fix: "let imgprep ask it: put it on PATH, give --kubeadm PATH, or give --fetch-kubeadm to download it",
	})
}

func (r *resolution) questionFor(t *target) (Question, error) {
	kubernetes := t.bucket + t.kubernetes.String()

	config, err := r.config.ForListing(t.rules, kubernetes, r.repository)
	if err != nil {
		return Question{}, err
	}

	return Question{
		Kubeadm:         t.kubeadm.String(),
		Kubernetes:      kubernetes,
		ImageRepository: r.repository,
		Config:          config,
	}, nil
}

// imagesFromAnswer returns the images that a real kubeadm listed, and then those that the release
// data knows it to deploy without listing them.
func imagesFromAnswer(t *target, arch string, fromData []kubeadmImage) []kubeadmImage {
	reason := Reason{
		Text:     fmt.Sprintf("kubeadm %s lists it for Kubernetes %s", t.kubeadm, t.kubernetes),
		Evidence: "imgprep ran that kubeadm",
	}

	var images []kubeadmImage
	for _, line := range t.answer {
		img := Image{Name: line, Component: ComponentOf(line), Required: true, Reasons: []Reason{reason}}

		// An old kubeadm names the images of its own architecture, whatever the nodes' is.
		if renamed, ok := replaceArchSuffix(line, arch); ok {
			img.Name = renamed
			img.Arch = arch
		}

		images = append(images, kubeadmImage{Image: img})
	}

	for _, img := range fromData {
		if img.unlisted {
			images = append(images, img)
		}
	}

	return images
}

// replaceArchSuffix turns pause-amd64:3.1 into pause-arm64:3.1, for example. It reports false for
// a name that does not end in an architecture.
func replaceArchSuffix(image, arch string) (string, bool) {
	name := ref.Split(image)

	suffix := strings.TrimPrefix(path.Base(name.Repo), name.Program())
	if suffix == "" {
		return "", false
	}

	name.Repo = strings.TrimSuffix(name.Repo, suffix) + "-" + arch

	return name.String(), true
}
