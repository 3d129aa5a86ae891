// Package addon finds the images in Kubernetes YAML, and in lists of names.
package addon

import (
	"cmp"

	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// Use is one place that names an image.
type Use struct {
	Name string // in full form
	// Spelling is the name as it is written.
	Spelling string
	Pos      yamldoc.Pos
	// Object is the kind and the name of the object, as in DaemonSet/kube-flannel-ds.
	Object string
	// PullPolicy is the value of the field PolicyKey, if that is set, and PolicyPos its place.
	PullPolicy, PolicyKey string
	PolicyPos             yamldoc.Pos
}

// User names the object for a sentence.
func (u Use) User() string { return cmp.Or(u.Object, "a pod") }

// AlwaysPulls reports whether a pod's use has the image pulled even if the node has it. Without a policy,
// the tag latest does that, and so does no tag.
func (u Use) AlwaysPulls() bool {
	return u.PullPolicy == "Always" || (u.PullPolicy == "" && ref.Split(u.Name).Tag == "latest")
}

// Scan is what was found in Kubernetes YAML. The zero Scan is ready to use.
type Scan struct {
	// Uses are the images of containers and of image volumes.
	Uses []Use
	// Suspects look like images, but are in a place from which Kubernetes does not start one: an
	// operator's variable, argument or custom field.
	Suspects []Use
	// Objects counts the Kubernetes objects, a List and each of its items included.
	Objects int
}

// Read adds the objects of one file, which may be YAML or JSON.
func (s *Scan) Read(file string, data []byte) error {
	return yamldoc.Each(file, data, func(doc yamldoc.Node) error {
		if !doc.IsMap() && !doc.IsList() {
			return doc.Errorf("this is not a Kubernetes object").Hint("a plain list of images goes to --images-from")
		}
		return s.Add(doc)
	})
}

// Add takes in one parsed document.
func (s *Scan) Add(doc yamldoc.Node) error {
	return s.walk(doc, "", "")
}

// Merge adds what another scan found.
func (s *Scan) Merge(other Scan) {
	s.Uses = append(s.Uses, other.Uses...)
	s.Suspects = append(s.Suspects, other.Suspects...)
	s.Objects += other.Objects
}
