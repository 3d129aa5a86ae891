// Package addon finds the images in Kubernetes YAML, and in lists of names.
package addon

import (
	"cmp"
	"slices"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/plan/catalogue"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/resolver"
)

// Use is one place that names an image.
type Use struct {
	Name string // in full form
	// Spelling is the name as it is written.
	Spelling string
	Pos      yamldoc.Pos
	// Object is the kind and the name of the object, as in DaemonSet/kube-flannel-ds.
	Object string
	// Namespace is that of a pod's Object, if it states one.
	Namespace string
	// PullPolicy is the value of the field PolicyKey, if that is set, and PolicyPos its place.
	PullPolicy, PolicyKey string
	PolicyPos             yamldoc.Pos
	// HasPullSecret is true if the pod may pass a login of its own. Conclude sets it.
	HasPullSecret bool
	// IsExample is true in a pod that may never run, such as a chart's test.
	IsExample bool
	// IsGuess is true if the input does not state this whole name, so that it need not exist.
	IsGuess bool
	// IsRunning is true for an entry of the key running.
	IsRunning bool
	// Operator is set for an image that is compiled into one, and Evidence says how that is known.
	Operator, Evidence string
}

// User names the object for a sentence.
func (u Use) User() string { return cmp.Or(u.Object, "a pod") }

// AlwaysPulls reports whether a pod's use has the image pulled even if the node has it. Without a policy,
// the tag latest does that, and so does no tag.
func (u Use) AlwaysPulls() bool {
	return u.PullPolicy == "Always" || (u.PullPolicy == "" && ref.Split(u.Name).Tag == "latest")
}

// Doubt is a place that may hold an image, and could not be read.
type Doubt = catalogue.Doubt

// Scan is what was found in Kubernetes YAML. The zero Scan is ready to use.
type Scan struct {
	// Uses are the images of containers and of image volumes.
	Uses []Use
	// Cover is the optional images, which something other than Kubernetes may start: those in an operator's
	// variable, argument or custom field.
	Cover  []Use
	Doubts []Doubt
	// Kubeadms are the images of kubeadm's own pods, as a cluster has listed them. They are no add-ons.
	Kubeadms []Use
	// Unread are the objects that a rule passes over. Conclude sets it.
	Unread []resolver.Unread
	// Objects counts the Kubernetes objects, a List and each of its items included.
	Objects int
	// MountsCNI: a pod mounts the node's CNI directories, as a network plugin does.
	MountsCNI bool

	// Installers are the objects of Flux and Argo CD that install others. They are not searched, since whoever follows
	// one takes it out; Conclude searches and doubts the rest. Referenced are the objects that they may name.
	Installers, Referenced []yamldoc.Node
	// DoubtsBadObjects has Read go on after an object that cannot be read. It is for YAML that the user did not write.
	DoubtsBadObjects bool
	// Absent has names of what could not be followed, and is a doubt for that.
	Absent []string

	facts     catalogue.Facts
	objects   []object
	templates []template
	// said keeps Conclude from repeating itself.
	said map[[2]string]bool
}

// Read adds the objects of one file, which may be YAML or JSON.
func (s *Scan) Read(file string, data []byte) error {
	return yamldoc.EachItem(file, data, s.addDocument)
}

func (s *Scan) addDocument(doc yamldoc.Node) error {
	if !doc.IsMap() && !doc.IsList() {
		return doc.Errorf("this is not a Kubernetes object").Hint("a plain list of images goes to --images-from")
	}

	err := s.Add(doc)
	if err == nil || !s.DoubtsBadObjects {
		return err
	}
	name := describe(doc, place{}).String()
	s.AddDoubtAbout(name, doc.Pos(), name+" has an image whose name is not valid, or is left to a variable",
		"give its images to --image")
	return nil
}

// Add takes in one parsed document.
func (s *Scan) Add(doc yamldoc.Node) error {
	w := walker{Scan: s}
	return w.walk(doc, place{})
}

// AddText searches a string for images and pods. text is the string decoded, and name is its name in a doubt.
func (s *Scan) AddText(name string, source yamldoc.Node, text string) {
	w := walker{Scan: s}
	w.searchValue(field{key: name, text: text, node: source}, place{})
}

// AddDoubt notes a file that may hold an image or a pull policy, and could not be read. Its base name is the subject.
func (s *Scan) AddDoubt(pos yamldoc.Pos, what, fix string) { s.AddDoubtAbout("", pos, what, fix) }

// AddDoubtAbout is AddDoubt with the subject that --accept matches: an image, KIND/NAME, or a path that is the same
// on every host. fix does not speak of --accept, which is added wherever the doubt is printed.
func (s *Scan) AddDoubtAbout(subject string, pos yamldoc.Pos, what, fix string) {
	s.Doubts = append(s.Doubts, Doubt{Subject: subject, Pos: pos, What: what, Fix: fix})
}

// Merge adds what another scan found.
func (s *Scan) Merge(other Scan) {
	s.Uses = append(s.Uses, other.Uses...)
	s.Cover = append(s.Cover, other.Cover...)
	s.Doubts = append(s.Doubts, other.Doubts...)
	s.Kubeadms = append(s.Kubeadms, other.Kubeadms...)
	s.Unread = append(s.Unread, other.Unread...)
	s.Installers = append(s.Installers, other.Installers...)
	s.Referenced = append(s.Referenced, other.Referenced...)
	s.Absent = append(s.Absent, other.Absent...)
	s.Objects += other.Objects
	s.MountsCNI = s.MountsCNI || other.MountsCNI

	s.facts.Resources = append(s.facts.Resources, other.facts.Resources...)
	s.facts.Settings = append(s.facts.Settings, other.facts.Settings...)
	s.objects = append(s.objects, other.objects...)
	s.templates = append(s.templates, other.templates...)
}

// Clone returns a scan that can be changed without changing this one.
func (s *Scan) Clone() Scan {
	var clone Scan
	clone.Merge(*s)
	return clone
}

// Exclude drops the images that match, and the doubts that are about such an image.
func (s *Scan) Exclude(patterns ref.Patterns) {
	isExcluded := func(use Use) bool { return patterns.Match(use.Name) }
	s.Uses = slices.DeleteFunc(s.Uses, isExcluded)
	s.Cover = slices.DeleteFunc(s.Cover, isExcluded)
	s.dropDoubts(func(image ref.Pattern) bool { return patterns.Match(string(image)) })
	s.Doubts = slices.DeleteFunc(s.Doubts, func(d Doubt) bool { return d.Object != "" && patterns.Match(d.Subject) })
}

// Settle drops the doubts that only ask for images which are among the given names, in full form.
func (s *Scan) Settle(given []string) {
	s.dropDoubts(func(image ref.Pattern) bool { return slices.ContainsFunc(given, image.Matches) })
}

func (s *Scan) dropDoubts(isAnswered func(image ref.Pattern) bool) {
	isOpen := func(image ref.Pattern) bool { return !isAnswered(image) }
	s.Doubts = slices.DeleteFunc(s.Doubts, func(d Doubt) bool {
		return len(d.SettledBy) > 0 && !slices.ContainsFunc(d.SettledBy, isOpen)
	})
}
