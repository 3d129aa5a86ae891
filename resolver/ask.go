package resolver

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/ref"
)

// kubeadmImages returns what kubeadm deploys: by a real kubeadm's word if the caller has one, else
// by the release data.
func (r *resolution) kubeadmImages(t *target, arch string) ([]kubeadmImage, error) {
	images, err := r.fromData(t, arch)
	unknown, isUnknown := errors.AsType[*unknownError](err)
	if err != nil && !isUnknown {
		return nil, err
	}
	if t.answer == nil && r.req.Ask != nil && !t.rules.NoListCommand {
		q := Question{Kubeadm: t.kubeadm.String(), Known: !isUnknown, Kubernetes: t.bucket + t.k8s.String(), ImageRepository: r.repository}
		if q.Config, err = r.config.ForListing(t.rules, q.Kubernetes, q.ImageRepository); err != nil {
			return nil, err
		}
		if t.answer, err = r.req.Ask(q); err != nil {
			return nil, err
		}
	}
	switch {
	case t.answer != nil:
		return fromAnswer(t, arch, images), nil
	case isUnknown:
		return nil, unknown.withWaysOut(t)
	case t.kubeadm.Metadata() != "":
		r.note("kubeadm %s is taken to pick what upstream's %s does; --kubeadm PATH asks the vendor's binary", t.kubeadm, t.kubeadm.Core())
	}
	return images, nil
}

func fromAnswer(t *target, arch string, fromData []kubeadmImage) (images []kubeadmImage) {
	for _, line := range t.answer {
		name := ref.Split(line)
		img := Image{Name: line, Component: ComponentOf(line), Required: true}
		// An old kubeadm names only its own architecture.
		if suffix := name.Repo[strings.LastIndex(name.Repo, name.Program())+len(name.Program()):]; suffix != "" {
			name.Repo = strings.TrimSuffix(name.Repo, suffix) + "-" + arch
			img.Name, img.Arch = name.String(), arch
		}
		img.Reasons = []Reason{{fmt.Sprintf("kubeadm %s lists it for Kubernetes %s", t.kubeadm, t.k8s), "that binary was asked"}}
		images = append(images, kubeadmImage{Image: img})
	}
	return append(images, slices.DeleteFunc(fromData, func(img kubeadmImage) bool { return !img.unlisted })...)
}

// ComponentOf tells from an image's name which of kubeadm's components it is, or else Extra.
func ComponentOf(image string) Component {
	switch c := Component(ref.Split(image).Program()); c {
	case APIServer, ControllerManager, Scheduler, Proxy, Hyperkube, Etcd, CoreDNS, Pause:
		return c
	case "k8s-dns-kube-dns", "k8s-dns-sidecar", "k8s-dns-dnsmasq-nanny":
		return KubeDNS
	default:
		return Extra
	}
}
