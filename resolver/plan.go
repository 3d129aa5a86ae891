package resolver

// Plan is the answer to a Request.
type Plan struct {
	// Kubernetes and Kubeadm are the full versions that were resolved, in pairs.
	Kubernetes []string `json:"kubernetes" yaml:"kubernetes"`
	Kubeadm    []string `json:"kubeadm" yaml:"kubeadm"`
	Arch       []string `json:"arch" yaml:"arch"`
	Role       Role     `json:"role" yaml:"role"`
	// AddOnsOnly is as in the request. Only such a plan may have no versions.
	AddOnsOnly bool `json:"addOnsOnly,omitempty" yaml:"addOnsOnly,omitempty"`
	// Images holds kubeadm's images in its order, then the sandbox images, then the add-ons.
	Images []Image `json:"images" yaml:"images"`
	// Notes say what was assumed, for the user to read.
	Notes []string `json:"notes,omitempty" yaml:"notes,omitempty"`
	// Warnings say what will go wrong though every image is there.
	Warnings []string `json:"-" yaml:"-"`
	// Doubts say why Images may not be all that is needed.
	Doubts []Doubt `json:"doubts,omitempty" yaml:"doubts,omitempty"`
	// Accepted are the doubts that the user has accepted. Resolve leaves it empty.
	Accepted []Doubt `json:"accepted,omitempty" yaml:"accepted,omitempty"`
	// Unread are the objects among the add-ons that were not searched for images. Resolve leaves it empty.
	Unread []Unread `json:"unread,omitempty" yaml:"unread,omitempty"`
}

// Unread is an object that a rule passes over.
type Unread struct {
	File string `json:"file" yaml:"file"`
	Line int    `json:"line" yaml:"line"`
	// Object is its KIND/NAME, and Why the rule.
	Object string `json:"object" yaml:"object"`
	Why    string `json:"why" yaml:"why"`
}

// Doubt is something that could not be seen, with the way out.
type Doubt struct {
	// File and Line are its place, if it has one.
	File string `json:"file,omitempty" yaml:"file,omitempty"`
	Line int    `json:"line,omitempty" yaml:"line,omitempty"`
	What string `json:"what" yaml:"what"`
	Fix  string `json:"fix" yaml:"fix"`
	// Subject is what the doubt is about, by which it is accepted: an image, KIND/NAME, or else a file's name.
	Subject string `json:"subject,omitempty" yaml:"subject,omitempty"`
	// Object is the KIND/NAME that names an image which is the subject. It accepts the doubt too.
	Object string `json:"object,omitempty" yaml:"object,omitempty"`
}

// Image is one image of a Plan.
type Image struct {
	// Name is the full name that the node will ask for.
	Name      string    `json:"name" yaml:"name"`
	Component Component `json:"component" yaml:"component"`
	// Also is set for an image that both Kubernetes and an add-on need, and is its other component.
	Also Component `json:"also,omitempty" yaml:"also,omitempty"`
	// Required is true if the node will ask for the image. It is false for a cover image, which the
	// node may ask for.
	Required bool `json:"required" yaml:"required"`
	// Arch is set if the name is for one architecture alone, as in pause-arm64.
	Arch    string   `json:"arch,omitempty" yaml:"arch,omitempty"`
	Reasons []Reason `json:"reasons" yaml:"reasons"`
	// Spellings are the other forms of Name by which the kubelet will ask, such as busybox:1.37. Not every
	// runtime takes those for Name.
	Spellings []string `json:"spellings,omitempty" yaml:"spellings,omitempty"`
	// OnlyOn is set if the user wants the image for just some of the plan's architectures.
	OnlyOn []string `json:"onlyOn,omitempty" yaml:"onlyOn,omitempty"`
	// Kubernetes is set if only some of the plan's versions need the image.
	Kubernetes []string `json:"kubernetes,omitempty" yaml:"kubernetes,omitempty"`
	// WholeIndex is true if the user wants every entry of upstream's index, so that its digest can be pulled.
	WholeIndex bool `json:"wholeIndex,omitempty" yaml:"wholeIndex,omitempty"`
	// From is set if the image is to be fetched under another name.
	From string `json:"from,omitempty" yaml:"from,omitempty"`
}

// Reason says why an image is in the plan, and how that is known.
type Reason struct {
	Text     string `json:"text" yaml:"text"`
	Evidence string `json:"evidence,omitempty" yaml:"evidence,omitempty"`
}
