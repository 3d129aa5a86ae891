// Package addon finds the images in Kubernetes YAML, and in lists of names.
package addon

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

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

// Scan is what was found.
type Scan struct {
	Uses []Use
	// Suspects look like images, but stand where Kubernetes does not start one: in an operator's
	// variable, argument or custom field.
	Suspects []Use
	Objects  int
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
func (s *Scan) Add(doc yamldoc.Node) error { return s.walk(doc, "", "") }

// walk finds pods by their shape, not by their kind, so that a custom resource's templates count too.
func (s *Scan) walk(n yamldoc.Node, object, key string) error {
	if n.IsScalar() {
		s.suspect(n, object, key)
		return nil
	}
	if kind := n.Get("kind").Text(); object == "" && kind != "" && n.Get("apiVersion").Exists() {
		if s.Objects++; kind == "CustomResourceDefinition" || kind == "Secret" { // prose, and what is not to be printed
			return nil
		}
		if !strings.HasSuffix(kind, "List") || !n.Get("items").IsList() {
			object = kind + "/" + n.Get("metadata", "name").Text()
		}
	}
	for _, item := range n.Items() {
		var err error
		switch key {
		case "containers", "initContainers", "ephemeralContainers":
			err = s.take(item, item.Get("image"), item.Get("imagePullPolicy"), "imagePullPolicy", object)
		case "volumes":
			err = s.take(item, item.Get("image", "reference"), item.Get("image", "pullPolicy"), "pullPolicy", object)
		default:
			err = s.walk(item, object, key)
		}
		if err != nil {
			return err
		}
	}
	return s.walkFields(n, object, key, "")
}

func (s *Scan) walkFields(n yamldoc.Node, object, key, except string) error {
	// Helm charts and operators often spell an image in parts.
	if repo, tag := n.Get("repository"), cmp.Or(n.Get("tag").Text(), n.Get("version").Text()); repo.IsScalar() && tag != "" && mentionsImage(key) {
		s.note(strings.TrimPrefix(n.Get("registry").Text()+"/", "/")+repo.Text()+":"+tag, repo, object)
		except = "repository"
	}
	for k, value := range n.Pairs() {
		field := k.Text()
		if field == except && except != "" || field == "managedFields" || field == "kubectl.kubernetes.io/last-applied-configuration" {
			continue
		}
		if field == "value" { // of a variable
			field = n.Get("name").Text()
		}
		if err := s.walk(value, object, field); err != nil {
			return err
		}
	}
	return nil
}

// take records the image of a container or a volume, and looks through its other fields.
func (s *Scan) take(item, image, policy yamldoc.Node, policyKey, object string) error {
	for key := range image.Pairs() {
		if key.IsMap() { // YAML reads {{ x }} as a mapping whose key is a mapping.
			return image.Errorf("the image is a template").Hint("render the file first, as with `helm template`")
		}
	}
	if !image.IsScalar() || image.Text() == "" { // A custom resource may leave it to its operator.
		return s.walk(item, object, "")
	}
	name, err := ref.Parse(strings.TrimSpace(image.Text()))
	if err != nil {
		return image.Errorf("%w", err).Hint("if it is a placeholder, render the file first, as with `helm template` or `kustomize build`")
	}
	s.Uses = append(s.Uses, Use{name.String(), image.Pos(), object, policy.Text(), policyKey, policy.Pos()})
	return s.walkFields(item, object, "", "image")
}

// imageLike is a name with a path, and a tag or a digest.
var imageLike = regexp.MustCompile(`(?:^|[\s"'=,\[(])((?:[a-zA-Z0-9][\w.-]*(?::\d+)?/)+[a-z0-9][a-z0-9._-]*(?::\w[\w.-]*(?:@sha256:[0-9a-f]{64})?|@sha256:[0-9a-f]{64}))`)

func mentionsImage(key string) bool {
	key = strings.ToLower(key)
	return strings.Contains(key, "image") && !strings.Contains(key, "pull")
}

func (s *Scan) suspect(n yamldoc.Node, object, key string) {
	value := n.Text()
	if flag, rest, ok := strings.Cut(value, "="); ok && strings.HasPrefix(flag, "-") {
		key, value = flag, rest
	}
	if mentionsImage(key) && strings.ContainsAny(value, ":/") && s.note(value, n, object) {
		return
	}
	if !strings.Contains(value, "/") || !strings.Contains(value, ":") {
		return
	}
	for _, m := range imageLike.FindAllStringSubmatch(value, -1) {
		// Without a registry's host, a/b:c is as likely a path and a port, or a permission.
		host, _, _ := strings.Cut(m[1], "/")
		if (strings.ContainsAny(host, ".:") && strings.ContainsAny(strings.ToLower(host), "abcdefghijklmnopqrstuvwxyz:")) || strings.ContainsAny(ref.Split(m[1]).Tag, ".") {
			s.note(m[1], n, object)
		}
	}
}

func (s *Scan) note(value string, at yamldoc.Node, object string) bool {
	name, err := ref.Parse(value)
	if err == nil {
		s.Suspects = append(s.Suspects, Use{Name: name.String(), Pos: at.Pos(), Object: object})
	}
	return err == nil
}

// Merge adds what another scan found.
func (s *Scan) Merge(other Scan) {
	s.Uses = append(s.Uses, other.Uses...)
	s.Suspects = append(s.Suspects, other.Suspects...)
	s.Objects += other.Objects
}
