// Package addon finds the images in Kubernetes YAML, and in lists of names.
package addon

import "github.com/imgprep/imgprep/internal/yamldoc"

// Use is one place that names an image.
type Use struct {
	Name string // in full form
	Pos  yamldoc.Pos
	// Object is the kind and the name of the object, as in DaemonSet/kube-flannel-ds.
	Object string
	// PullPolicy is the value of the field PolicyKey, if that is set, and PolicyPos its place.
	PullPolicy, PolicyKey string
	PolicyPos             yamldoc.Pos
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
