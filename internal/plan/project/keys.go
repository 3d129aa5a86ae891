// Package project holds what the user asks for: the request keys, as flags and as imgprep.yaml.
package project

// Settings is the value of every request key. A lock stores it as its request, in this order.
type Settings struct {
	Name            string    `json:"name,omitempty" yaml:"name,omitempty"`
	K8s             []string  `json:"k8s,omitempty" yaml:"k8s,omitempty,flow"`
	Kubeadm         string    `json:"kubeadm,omitempty" yaml:"kubeadm,omitempty"`
	Config          string    `json:"config,omitempty" yaml:"config,omitempty"`
	ImageRepository string    `json:"image-repository,omitempty" yaml:"image-repository,omitempty"`
	Runtimes        []string  `json:"runtimes,omitempty" yaml:"runtimes,omitempty,flow"`
	SandboxImages   []string  `json:"sandbox-images,omitempty" yaml:"sandbox-images,omitempty"`
	NoCover         bool      `json:"no-cover,omitempty" yaml:"no-cover,omitempty"`
	AsKubeadm       bool      `json:"as-kubeadm,omitempty" yaml:"as-kubeadm,omitempty"`
	Arch            []string  `json:"arch,omitempty" yaml:"arch,omitempty,flow"`
	Role            string    `json:"role,omitempty" yaml:"role,omitempty"`
	Image           []string  `json:"image,omitempty" yaml:"image,omitempty"`
	Running         []Running `json:"running,omitempty" yaml:"running,omitempty"`
	ImagesFrom      []string  `json:"images-from,omitempty" yaml:"images-from,omitempty"`
	Source          []string  `json:"source,omitempty" yaml:"source,omitempty"`
	Artifact        []string  `json:"artifact,omitempty" yaml:"artifact,omitempty"`
	Manifests       []string  `json:"manifests,omitempty" yaml:"manifests,omitempty"`
	Checkout        []string  `json:"checkout,omitempty" yaml:"checkout,omitempty"`
	Charts          []Chart   `json:"charts,omitempty" yaml:"charts,omitempty"`
	Exclude         []string  `json:"exclude,omitempty" yaml:"exclude,omitempty"`
	Accept          []string  `json:"accept,omitempty" yaml:"accept,omitempty"`
	ImageArch       []string  `json:"image-arch,omitempty" yaml:"image-arch,omitempty"`
	FromUpstream    bool      `json:"from-upstream,omitempty" yaml:"from-upstream,omitempty"`
	AddOnsOnly      bool      `json:"addons-only,omitempty" yaml:"addons-only,omitempty"`
	Signatures      bool      `json:"signatures,omitempty" yaml:"signatures,omitempty"`
	File            []string  `json:"file,omitempty" yaml:"file,omitempty"`
	CarryInputs     bool      `json:"carry-inputs,omitempty" yaml:"carry-inputs,omitempty"`
	Binaries        bool      `json:"binaries,omitempty" yaml:"binaries,omitempty"`
	ImgprepBinary   []string  `json:"imgprep-binary,omitempty" yaml:"imgprep-binary,omitempty"`

	// Mirror is a matter of where imgprep runs, so it is never stored.
	Mirror []string `json:"-" yaml:"-"`
	// Site is one of where the bundle goes, and is not stored either.
	Site Site `json:"-" yaml:"-"`
}

// Site is the registry behind the gap, with the way in which push names the images there.
type Site struct {
	Registry  string
	KeepPaths bool
	// Paths has items of the form HOST=PATH.
	Paths []string
}

// Keys has an entry for each request key. The flags, their variables, the keys of
// imgprep.yaml, its schema, the help and the command reference are all made from it.
var Keys = []Key{
	{
		Name: "name", keepsLock: true,
		Usage: "the bundle's `NAME`; a later bundle of that name replaces it (default: cluster, or add-ons)",
		Text:  func(s *Settings) *string { return &s.Name },
	},
	{
		Name: "k8s", SelectsVersion: true,
		Usage: "the Kubernetes `VERSION`; 1.34 means its newest known patch; repeat it for an upgrade path",
		List:  func(s *Settings) *[]string { return &s.K8s },
	},
	{
		Name: "kubeadm", SelectsVersion: true,
		Usage: "kubeadm's `VERSION`, or the path of a binary to ask (default: the Kubernetes version)",
		Text:  func(s *Settings) *string { return &s.Kubeadm },
	},
	{
		Name: "config", SelectsVersion: true, IsPath: true,
		Usage: "a kubeadm config `FILE`, the kubeadm-config ConfigMap, or Cluster API objects",
		Text:  func(s *Settings) *string { return &s.Config },
	},
	{
		Name:  "image-repository",
		Usage: "kubeadm's imageRepository, `REPO`, which changes the images' names",
		Text:  func(s *Settings) *string { return &s.ImageRepository },
	},
	{
		Name: "runtime",
		Usage: "the nodes' runtime, as `NAME[@VERSION]`: containerd, cri-o, docker or cri-dockerd; " +
			"repeat it if the nodes differ",
		List: func(s *Settings) *[]string { return &s.Runtimes },
	},
	{
		Name:  "sandbox-image",
		Usage: "the runtime's sandbox (pause) `IMAGE`, if its config sets one; repeat it if the nodes differ",
		List:  func(s *Settings) *[]string { return &s.SandboxImages },
	},
	{
		Name:   "no-cover",
		Usage:  "leave out the optional images; needs the runtime's version or its sandbox image",
		Switch: func(s *Settings) *bool { return &s.NoCover },
	},
	{
		Name:   "as-kubeadm",
		Usage:  "include only what kubeadm itself lists, in its order",
		Switch: func(s *Settings) *bool { return &s.AsKubeadm },
	},
	{
		Name:  "arch",
		Usage: "the nodes' architectures, `A,B`, or all for every platform (default: this host's)",
		List:  func(s *Settings) *[]string { return &s.Arch },
	},
	{
		Name:  "role",
		Usage: "the nodes' `ROLE`: control-plane (the default, which includes a worker's images) or worker",
		Text:  func(s *Settings) *string { return &s.Role },
	},
	{
		Name:  "image",
		Usage: "add an `IMAGE`",
		List:  func(s *Settings) *[]string { return &s.Image },
	},
	{
		Name: "images-from", IsPath: true,
		Usage: "add the images at `PATH`: a list of names, an archive as from docker save, an OCI layout or a bundle",
		List:  func(s *Settings) *[]string { return &s.ImagesFrom },
	},
	{
		Name: "source", IsPath: true, isNoPath: IsStore, keepsLock: true,
		Usage: "look in `SOURCE` before any registry: an archive, an OCI layout, a bundle, containerd, docker, " +
			"or unix://SOCKET",
		List: func(s *Settings) *[]string { return &s.Source },
	},
	{
		Name:  "artifact",
		Usage: "carry the OCI artifact `NAME` for push and serve; it is never loaded",
		List:  func(s *Settings) *[]string { return &s.Artifact },
	},
	{
		Name: "manifests", IsPath: true,
		Usage: "add the images in the Kubernetes YAML at `PATH`: a file, a directory, a chart, a kustomization, or -",
		List:  func(s *Settings) *[]string { return &s.Manifests },
	},
	{
		Name: "checkout", IsPath: true, isPairs: true,
		Usage: "read a Git repository that Flux or Argo CD names from a directory, given as `URL=DIR`",
		List:  func(s *Settings) *[]string { return &s.Checkout },
	},
	{
		Name: "charts", HasNoFlag: true, read: readCharts, fields: chartFields,
		Usage: "add the images of Helm charts, with your values",
	},
	{
		Name: "running", HasNoFlag: true, read: readRunning, fields: runningFields,
		Usage: "add the images that a cluster runs, as `imgprep init --cluster` writes them",
	},
	{
		Name:  "exclude",
		Usage: "leave out the add-on images that match `PATTERN`, in which * also matches /",
		List:  func(s *Settings) *[]string { return &s.Exclude },
	},
	{
		Name:  "accept",
		Usage: "accept the warnings about an image, a KIND/NAME or a file that matches `PATTERN`",
		List:  func(s *Settings) *[]string { return &s.Accept },
	},
	{
		Name: "image-arch", isPairs: true, keepsCommas: true,
		Usage: "take the images that match for some architectures only, given as `PATTERN=A,B`; " +
			"all is every platform",
		List: func(s *Settings) *[]string { return &s.ImageArch },
	},
	{
		Name:   "from-upstream",
		Usage:  "download kubeadm's images from upstream, and keep the names that imageRepository gives them",
		Switch: func(s *Settings) *bool { return &s.FromUpstream },
	},
	{
		Name:   "addons-only",
		Usage:  "include no image of Kubernetes itself; no version is needed",
		Switch: func(s *Settings) *bool { return &s.AddOnsOnly },
	},
	{
		Name:   "signatures",
		Usage:  "carry upstream's signatures and attestations, for cosign",
		Switch: func(s *Settings) *bool { return &s.Signatures },
	},
	{
		Name: "file", IsPath: true, isNoPath: IsURL,
		Usage: "carry the file or directory at `PATH`, or the file at a URL, under its base name",
		List:  func(s *Settings) *[]string { return &s.File },
	},
	{
		Name:   "carry-inputs",
		Usage:  "carry the config, its patches, the manifests and the charts; they may hold tokens",
		Switch: func(s *Settings) *bool { return &s.CarryInputs },
	},
	{
		Name:   "binaries",
		Usage:  "carry the official kubeadm, kubelet and kubectl, and imgprep, for each architecture",
		Switch: func(s *Settings) *bool { return &s.Binaries },
	},
	{
		Name: "imgprep-binary", IsPath: true,
		Usage: "carry the imgprep at `PATH` for the nodes of its architecture, in place of the running one",
		List:  func(s *Settings) *[]string { return &s.ImgprepBinary },
	},
	// The flags of these four are no part of the request.
	{
		Name: "mirror", isPairs: true, HasNoFlag: true,
		Usage: "download from a mirror, given as `FROM=TO`, and keep the images' names",
		List:  func(s *Settings) *[]string { return &s.Mirror },
	},
	{
		Name: "registry", HasNoFlag: true,
		Usage: "the `REGISTRY` behind the air gap, which push writes to",
		Text:  func(s *Settings) *string { return &s.Site.Registry },
	},
	{
		Name: "keep-paths", HasNoFlag: true,
		Usage:  "name each image REGISTRY/HOST/PATH, so that the registry can be a mirror",
		Switch: func(s *Settings) *bool { return &s.Site.KeepPaths },
	},
	{
		Name: "registry-path", isPairs: true, HasNoFlag: true,
		Usage: "put the images of one upstream registry below their own path, given as `HOST=PATH`",
		List:  func(s *Settings) *[]string { return &s.Site.Paths },
	},
}
