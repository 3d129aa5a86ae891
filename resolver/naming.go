package resolver

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/kubeadm"
	"github.com/imgprep/imgprep/internal/kube/release"
)

// imagesFromData computes kubeadm's images from the release data, in kubeadm's order.
func (r *resolution) imagesFromData(t *target, arch string) ([]kubeadmImage, error) {
	defaults, ok := release.FindKubeadm(t.kubeadm)
	if !ok {
		return nil, missingData("kubeadm %s is not in imgprep's table of releases, "+
			"which spans %s", t.kubeadm, release.Known())
	}

	n := namer{
		target:     t,
		defaults:   defaults,
		config:     r.config,
		repository: cmp.Or(r.repository, defaults.Registry),
		arch:       arch,
	}

	kube, err := n.kubeImages()
	if err != nil {
		return nil, err
	}

	dns, err := n.dnsImages()
	if err != nil {
		return nil, err
	}

	etcd, err := n.etcdImages()
	if err != nil {
		return nil, err
	}

	pause := []kubeadmImage{n.pauseImage()}

	if t.rules.ListsDNSBeforePause {
		return slices.Concat(kube, dns, pause, etcd), nil
	}

	return slices.Concat(kube, pause, etcd, dns), nil
}

// namer names the images of one kubeadm release under one config.
type namer struct {
	*target
	defaults   release.Kubeadm
	config     *kubeadm.Config
	repository string // the user's, or else the release's default
	arch       string
}

// imageParts is what kubeadm builds the name repository/path:tag from.
type imageParts struct {
	component Component
	// group is what the release data's archSuffix calls this image. It is empty for an image whose
	// name never ends in the architecture.
	group string

	repository string
	path       string
	tag        string
}

// image puts a name together, with the architecture's suffix if this release gives it one.
func (n namer) image(parts imageParts, reason Reason) kubeadmImage {
	img := Image{Component: parts.component, Required: true, Reasons: []Reason{reason}}

	if slices.Contains(n.defaults.ArchSuffix, parts.group) {
		parts.path += "-" + n.arch
		img.Arch = n.arch
	}

	img.Name = parts.repository + "/" + parts.path + ":" + parts.tag

	return kubeadmImage{Image: img}
}

// reason says what this kubeadm does with an image, and cites the row of its defaults.
func (n namer) reason(action string) Reason {
	return Reason{Text: fmt.Sprintf("kubeadm %s %s", n.kubeadm, action), Evidence: n.defaults.Cite("kubeadm")}
}

// configuredImage is an image whose whole name is a setting of the config.
func configuredImage(component Component, name, setting string) kubeadmImage {
	reason := Reason{Text: "the config's " + setting}

	return kubeadmImage{Image: Image{Name: name, Component: component, Required: true, Reasons: []Reason{reason}}}
}

// kubeImages returns the images that Kubernetes itself releases.
func (n namer) kubeImages() ([]kubeadmImage, error) {
	if n.config.UnifiedImage.Exists() {
		return n.unifiedImages()
	}

	if n.config.Hyperkube && n.rules.Hyperkube {
		return []kubeadmImage{n.kubeImage(Hyperkube)}, nil
	}

	images := []kubeadmImage{n.kubeImage(APIServer), n.kubeImage(ControllerManager), n.kubeImage(Scheduler)}
	if !n.config.NoProxy {
		images = append(images, n.kubeImage(Proxy))
	}

	return images, nil
}

// unifiedImages returns the kube images under a unifiedControlPlaneImage.
func (n namer) unifiedImages() ([]kubeadmImage, error) {
	setting := n.config.UnifiedImage

	// A later kubeadm converts the setting to useHyperKubeImage, and so takes no other name.
	if !n.rules.CompleteImageOverrides {
		hyperkube := n.kubeImage(Hyperkube)
		if setting.Text() != hyperkube.Name {
			return nil, setting.Errorf("kubeadm %s refuses this unifiedControlPlaneImage", n.kubeadm).
				Hint("it takes only %s", hyperkube.Name)
		}

		return []kubeadmImage{hyperkube}, nil
	}

	// kubeadm lists the image once for each of the four components that it runs.
	unified := configuredImage(Hyperkube, setting.Text(), "unifiedControlPlaneImage")

	proxy := unified
	if n.rules.ListsProxyBesideUnifiedImage {
		proxy = n.kubeImage(Proxy)
		proxy.neverRuns = true
	}

	return []kubeadmImage{unified, unified, unified, proxy}, nil
}

func (n namer) kubeImage(component Component) kubeadmImage {
	parts := imageParts{
		component:  component,
		group:      "kube",
		repository: n.kubeRepository(),
		path:       string(component),
		tag:        n.tag(),
	}

	return n.image(parts, n.reason("deploys it for Kubernetes "+n.kubernetes.String()))
}

func (n namer) kubeRepository() string {
	isCIBuild := n.bucket != ""
	mirrorWins := n.rules.MirrorBeatsCIRepository && n.repository != n.defaults.Registry

	if isCIBuild && !mirrorWins {
		return n.rules.CIRepository
	}

	return n.repository
}

func (n namer) pauseImage() kubeadmImage {
	parts := imageParts{
		component:  Pause,
		group:      "pause",
		repository: n.repository,
		path:       "pause",
		tag:        n.defaults.Pause,
	}

	return n.image(parts, n.reason("requires it before it starts"))
}

func (n namer) dnsImages() ([]kubeadmImage, error) {
	switch {
	case n.config.NoDNS:
		return nil, nil
	case n.usesKubeDNS():
		return n.kubeDNSImages()
	default:
		return []kubeadmImage{n.coreDNSImage()}, nil
	}
}

func (n namer) usesKubeDNS() bool {
	// The feature gate counts only where dns.type, which replaced it, is not set.
	wantsCoreDNS, gateIsSet := n.config.CoreDNSGate.Bool()
	if gateIsSet && !n.config.DNSType.Exists() {
		return !wantsCoreDNS
	}

	return n.rules.KubeDNSByDefault || n.config.DNSType.Text() == "kube-dns"
}

func (n namer) coreDNSImage() kubeadmImage {
	defaultPath, defaultTag, _ := strings.Cut(n.defaults.CoreDNS, ":")
	parts := imageParts{
		component:  CoreDNS,
		repository: cmp.Or(n.config.DNS.Repository.Text(), n.repository),
		path:       defaultPath,
		tag:        cmp.Or(n.config.DNS.Tag.Text(), defaultTag),
	}

	host, pathOnHost, _ := strings.Cut(defaultPath, "/")
	hasOwnHost := strings.Contains(host, ".")
	isMirror := parts.repository != n.defaults.Registry

	switch {
	case hasOwnHost:
		// The oldest releases take CoreDNS from Docker Hub, whatever the repository is.
		parts.repository = host
		parts.path = pathOnHost
	case isMirror && !n.rules.KeepCoreDNSPathOnMirror:
		// Only upstream's registry has the path coredns/coredns.
		parts.path = path.Base(defaultPath)
	}

	return n.image(parts, n.reason("deploys it as the cluster's DNS"))
}

func (n namer) kubeDNSImages() ([]kubeadmImage, error) {
	defaultTag := n.defaults.KubeDNS
	if defaultTag == "" {
		return nil, n.config.DNSType.Errorf("kubeadm %s no longer deploys kube-dns", n.kubeadm).
			Hint("remove dns.type, to get CoreDNS")
	}

	if n.kubernetes.Minor() < n.kubeadm.Minor() {
		defaultTag = cmp.Or(n.rules.KubeDNSForPreviousMinor, defaultTag)
	}

	var images []kubeadmImage
	for i, program := range kubeDNSPrograms {
		parts := imageParts{
			component:  KubeDNS,
			group:      "kube-dns",
			repository: cmp.Or(n.config.DNS.Repository.Text(), n.repository),
			path:       program,
			tag:        cmp.Or(n.config.DNS.Tag.Text(), defaultTag),
		}

		img := n.image(parts, n.reason("deploys it as the cluster's DNS"))
		img.unlisted = i > 0 && n.rules.ListsFirstKubeDNSImageOnly
		images = append(images, img)
	}

	return images, nil
}

// etcdImages returns the image of a local etcd, or none for an external one.
func (n namer) etcdImages() ([]kubeadmImage, error) {
	if n.config.ExternalEtcd {
		return nil, nil
	}

	if n.config.EtcdImage.Exists() {
		return n.configuredEtcdImages()
	}

	defaultTag, source := n.defaultEtcd()
	parts := imageParts{
		component:  Etcd,
		group:      "etcd",
		repository: cmp.Or(n.config.Etcd.Repository.Text(), n.repository),
		path:       "etcd",
		tag:        cmp.Or(n.config.Etcd.Tag.Text(), defaultTag),
	}

	if parts.tag == "" {
		return nil, missingData("imgprep's table of releases does not say which etcd kubeadm %s picks "+
			"for Kubernetes %s",
			n.kubeadm, n.kubernetes)
	}

	reason := n.reason(fmt.Sprintf("deploys it for Kubernetes %d.%d", n.kubernetes.Major(), n.kubernetes.Minor()))
	reason.Evidence = source.Cite("kubeadm")

	return []kubeadmImage{n.image(parts, reason)}, nil
}

// defaultEtcd returns the tag that kubeadm picks, which depends on the Kubernetes minor. It is empty
// if the release data does not hold it.
func (n namer) defaultEtcd() (tag string, source release.Source) {
	if n.kubernetes.SameMinor(n.kubeadm) {
		return n.defaults.Etcd, n.defaults.Source
	}

	return release.FindEtcd(n.kubeadm, n.kubernetes)
}

func (n namer) configuredEtcdImages() ([]kubeadmImage, error) {
	setting := n.config.EtcdImage
	name := ref.Split(setting.Text())

	// A later kubeadm converts the setting to a repository and a tag.
	convertible := strings.HasSuffix(name.Repo, "/etcd") && name.Tag != ""
	if !n.rules.CompleteImageOverrides && !convertible {
		return nil, setting.Errorf("kubeadm %s refuses this etcd image", n.kubeadm).
			Hint("it takes only REPOSITORY/etcd:TAG")
	}

	return []kubeadmImage{configuredImage(Etcd, setting.Text(), "etcd image")}, nil
}
