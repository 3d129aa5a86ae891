package addon

import (
	"strings"

	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/yamldoc"
)

// walk searches a value, which lies under key in the named object. It finds pods by their shape, not by
// their kind, so that the templates in a custom resource count too.
func (s *Scan) walk(value yamldoc.Node, object, key string) error {
	switch {
	case value.IsMap():
		return s.walkMap(value, object, key)
	case value.IsList():
		return s.walkList(value, object, key)
	case value.IsScalar():
		s.findSuspects(value, object, key)
	}
	return nil
}

func (s *Scan) walkMap(mapping yamldoc.Node, object, key string) error {
	// An object inside another, such as a template, is reported as the outer one.
	if object == "" && isObject(mapping) {
		s.Objects++
		if isSkippedObject(mapping) {
			return nil
		}
		object = objectName(mapping)
	}

	if name, ok := imageInParts(mapping, key); ok {
		s.addSuspect(name, mapping.Get("repository"), object)
		return s.walkFields(mapping, object, "repository")
	}
	return s.walkFields(mapping, object, "")
}

func isObject(mapping yamldoc.Node) bool {
	return mapping.Get("kind").Text() != "" && mapping.Get("apiVersion").Exists()
}

// isSkippedObject is true for a definition, whose images are only examples, and for a Secret, whose content
// must not be printed.
func isSkippedObject(object yamldoc.Node) bool {
	kind := object.Get("kind").Text()
	return kind == "CustomResourceDefinition" || kind == "Secret"
}

// objectName is empty for a List, whose items are objects of their own.
func objectName(object yamldoc.Node) string {
	kind := object.Get("kind").Text()
	if strings.HasSuffix(kind, "List") && object.Get("items").IsList() {
		return ""
	}
	return kind + "/" + object.Get("metadata", "name").Text()
}

// walkFields searches a mapping's values. It leaves out the field named handled, unless that is empty.
func (s *Scan) walkFields(mapping yamldoc.Node, object, handled string) error {
	for keyNode, value := range mapping.Pairs() {
		key := keyNode.Text()
		isHandled := handled != "" && key == handled
		if isHandled || isBookkeeping(key) {
			continue
		}

		// An environment variable's name says what its value is.
		if key == "value" {
			key = mapping.Get("name").Text()
		}
		if err := s.walk(value, object, key); err != nil {
			return err
		}
	}
	return nil
}

// isBookkeeping is true for the fields in which Kubernetes records the history of an object.
func isBookkeeping(key string) bool {
	return key == "managedFields" || key == "kubectl.kubernetes.io/last-applied-configuration"
}

func (s *Scan) walkList(list yamldoc.Node, object, key string) error {
	for _, item := range list.Items() {
		if err := s.walkItem(item, object, key); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scan) walkItem(item yamldoc.Node, object, listKey string) error {
	switch listKey {
	case "containers", "initContainers", "ephemeralContainers":
		return s.walkImageUser(item, containerFields(item), object)
	case "volumes":
		return s.walkImageUser(item, volumeFields(item), object)
	default:
		return s.walk(item, object, listKey)
	}
}

// imageFields are the fields in which a container or a volume asks for an image.
type imageFields struct {
	image, policy yamldoc.Node
	policyKey     string
}

func containerFields(container yamldoc.Node) imageFields {
	const policyKey = "imagePullPolicy"
	return imageFields{image: container.Get("image"), policy: container.Get(policyKey), policyKey: policyKey}
}

func volumeFields(volume yamldoc.Node) imageFields {
	const policyKey = "pullPolicy"
	source := volume.Get("image")
	return imageFields{image: source.Get("reference"), policy: source.Get(policyKey), policyKey: policyKey}
}

// walkImageUser records the image of a container or a volume, and searches its other fields.
func (s *Scan) walkImageUser(item yamldoc.Node, fields imageFields, object string) error {
	image := fields.image
	if isTemplate(image) {
		return image.Errorf("the image is a template").Hint("render the file first, as with `helm template`")
	}
	if image.Text() == "" { // A custom resource may leave the image to its operator.
		return s.walk(item, object, "")
	}

	spelling := strings.TrimSpace(image.Text())
	name, err := ref.Parse(spelling)
	if err != nil {
		return image.Errorf("%w", err).
			Hint("if it is a placeholder, render the file first, as with `helm template` or `kustomize build`")
	}

	s.Uses = append(s.Uses, Use{
		Name:       name.String(),
		Spelling:   spelling,
		Pos:        image.Pos(),
		Object:     object,
		PullPolicy: fields.policy.Text(),
		PolicyKey:  fields.policyKey,
		PolicyPos:  fields.policy.Pos(),
	})
	return s.walkFields(item, object, "image")
}

// isTemplate recognises {{ x }}, which YAML reads as a mapping whose key is a mapping.
func isTemplate(value yamldoc.Node) bool {
	for key := range value.Pairs() {
		if key.IsMap() {
			return true
		}
	}
	return false
}
