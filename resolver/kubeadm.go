package resolver

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
	"github.com/imgprep/imgprep/internal/kubeadm"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
)

// kubeadmImage is an image that kubeadm lists or deploys, in kubeadm's spelling.
type kubeadmImage struct {
	Image
	unlisted  bool // it deploys the image, and forgets to list it
	neverRuns bool // it lists the image, and deploys another
}

// naming spells the images of one kubeadm release under one config.
type naming struct {
	*target
	row        release.Kubeadm
	config     *kubeadm.Config
	repository string
	arch       string
}

// fromData computes kubeadm's images from the release data.
func (r *resolution) fromData(t *target, arch string) ([]kubeadmImage, error) {
	row, ok := release.FindKubeadm(t.kubeadm)
	if !ok {
		return nil, &unknownError{fmt.Sprintf("kubeadm %s is not in the release data, which spans %s", t.kubeadm, release.Known())}
	}
	n := naming{t, row, r.config, cmp.Or(r.repository, row.Registry), arch}
	kube, err := n.kube()
	if err != nil {
		return nil, err
	}
	dns, err := n.dns()
	if err != nil {
		return nil, err
	}
	etcd, err := n.etcd()
	if err != nil {
		return nil, err
	}
	pause := []kubeadmImage{n.image(Pause, "pause", n.repository, "pause", row.Pause, "demands it before it starts")}
	if t.rules.ListsDNSBeforePause {
		return slices.Concat(kube, dns, pause, etcd), nil
	}
	return slices.Concat(kube, pause, etcd, dns), nil
}

// image names repository/name:tag, with the architecture's suffix if this release gives one to group.
func (n naming) image(c Component, group, repository, name, tag, why string) kubeadmImage {
	img := Image{Component: c, Required: true, Reasons: []Reason{{fmt.Sprintf("kubeadm %s %s", n.kubeadm, why), n.row.Cite()}}}
	if slices.Contains(n.row.ArchSuffix, group) {
		name, img.Arch = name+"-"+n.arch, n.arch
	}
	img.Name = repository + "/" + name + ":" + tag
	return kubeadmImage{Image: img}
}

func configured(c Component, name, key string) kubeadmImage {
	return kubeadmImage{Image: Image{Name: name, Component: c, Required: true, Reasons: []Reason{{Text: "the config's " + key}}}}
}

func (n naming) kube() ([]kubeadmImage, error) {
	repository := n.repository
	if n.bucket != "" && (!n.rules.MirrorBeatsCIRepository || repository == n.row.Registry) {
		repository = n.rules.CIRepository
	}
	image := func(c Component) kubeadmImage {
		return n.image(c, "kube", repository, string(c), n.tag(), "deploys it for Kubernetes "+n.k8s.String())
	}
	unified := n.config.UnifiedImage
	switch {
	case unified.Exists() && n.rules.CompleteImageOverrides:
		all := configured(Hyperkube, unified.Text(), "unifiedControlPlaneImage")
		last := all
		if n.rules.ListsProxyBesideUnifiedImage {
			last = image(Proxy)
			last.neverRuns = true
		}
		return []kubeadmImage{all, all, all, last}, nil
	case unified.Exists() && unified.Text() != image(Hyperkube).Name:
		return nil, unified.Errorf("kubeadm %s refuses this unifiedControlPlaneImage", n.kubeadm).Hint("it takes only %s", image(Hyperkube).Name)
	case unified.Exists(), n.config.Hyperkube && n.rules.Hyperkube:
		return []kubeadmImage{image(Hyperkube)}, nil
	}
	images := []kubeadmImage{image(APIServer), image(ControllerManager), image(Scheduler)}
	if !n.config.NoProxy {
		images = append(images, image(Proxy))
	}
	return images, nil
}

func (n naming) dns() ([]kubeadmImage, error) {
	kubeDNS := n.rules.KubeDNSByDefault || n.config.DNSType.Text() == "kube-dns"
	if on, set := n.config.CoreDNSGate.Bool(); set && !n.config.DNSType.Exists() {
		kubeDNS = !on
	}
	repository := cmp.Or(n.config.DNS.Repository.Text(), n.repository)
	switch {
	case n.config.NoDNS:
		return nil, nil
	case kubeDNS:
		return n.kubeDNS(repository)
	}
	name, tag, _ := strings.Cut(n.row.CoreDNS, ":")
	if host, rest, _ := strings.Cut(name, "/"); strings.Contains(host, ".") {
		repository, name = host, rest
	} else if repository != n.row.Registry && !n.rules.KeepCoreDNSPathOnMirror {
		name = path.Base(name)
	}
	return []kubeadmImage{n.image(CoreDNS, "", repository, name, cmp.Or(n.config.DNS.Tag.Text(), tag), "deploys it as the cluster's DNS")}, nil
}

func (n naming) kubeDNS(repository string) (images []kubeadmImage, err error) {
	tag := n.row.KubeDNS
	if tag == "" {
		return nil, n.config.DNSType.Errorf("kubeadm %s no longer deploys kube-dns", n.kubeadm).Hint("remove dns.type, to get CoreDNS")
	}
	if n.k8s.Minor() < n.kubeadm.Minor() {
		tag = cmp.Or(n.rules.KubeDNSForPreviousMinor, tag)
	}
	for i, name := range []string{"k8s-dns-kube-dns", "k8s-dns-sidecar", "k8s-dns-dnsmasq-nanny"} {
		img := n.image(KubeDNS, "kube-dns", repository, name, cmp.Or(n.config.DNS.Tag.Text(), tag), "deploys it as the cluster's DNS")
		img.unlisted = i > 0 && n.rules.ListsFirstKubeDNSImageOnly
		images = append(images, img)
	}
	return images, nil
}

func (n naming) etcd() ([]kubeadmImage, error) {
	if n.config.ExternalEtcd {
		return nil, nil
	}
	if whole := n.config.EtcdImage; whole.Exists() {
		if name := ref.Split(whole.Text()); !n.rules.CompleteImageOverrides && (!strings.HasSuffix(name.Repo, "/etcd") || name.Tag == "") {
			return nil, whole.Errorf("kubeadm %s refuses this etcd image", n.kubeadm).Hint("it takes only REPOSITORY/etcd:TAG")
		}
		return []kubeadmImage{configured(Etcd, whole.Text(), "etcd image")}, nil
	}
	tag := n.row.Etcd
	if !n.k8s.SameMinor(n.kubeadm) {
		tag, n.row.Source = release.FindEtcd(n.kubeadm, n.k8s)
	}
	if tag = cmp.Or(n.config.Etcd.Tag.Text(), tag); tag == "" {
		return nil, &unknownError{fmt.Sprintf("the release data does not say which etcd kubeadm %s picks for Kubernetes %s", n.kubeadm, n.k8s)}
	}
	repository := cmp.Or(n.config.Etcd.Repository.Text(), n.repository)
	return []kubeadmImage{n.image(Etcd, "etcd", repository, "etcd", tag, fmt.Sprintf("deploys it for Kubernetes %d.%d", n.k8s.Major(), n.k8s.Minor()))}, nil
}

// unknownError is a hole in the release data, which a real kubeadm can fill.
type unknownError struct{ what string }

func (e *unknownError) Error() string { return e.what }

func (e *unknownError) withWaysOut(t *target) error {
	return hint.Wrap(e).
		Hint("let imgprep ask kubeadm %s: put it on PATH, or give --kubeadm PATH", t.kubeadm).
		Hint("or give --fetch-kubeadm to download the official binary")
}
