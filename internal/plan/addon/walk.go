package addon

import (
	"cmp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// walker searches one document. It goes by shape and not by kind, so that custom resources count too.
type walker struct {
	*Scan
	// searched has the long strings that were met, so that aliases cannot make one cost more than once.
	searched map[yamldoc.ID]bool
	// placeholder is the last one that was doubted.
	placeholder yamldoc.ID
	// searchesInstallers: those of Flux and Argo CD are not set aside.
	searchesInstallers bool
}

// place is what lies around a value.
type place struct {
	// object is the outermost object, as KIND/NAME. For YAML inside a string it is the outermost in that string,
	// and holder is the object that has the string.
	object, holder string
	// namespace is that of object, if it states one, and holderNamespace that of the object in the file.
	namespace, holderNamespace string
	// group is the API group of object.
	group      string
	isInCustom bool
	key        string
	// stringDepth is how many strings, one inside another, the value is in.
	stringDepth int
	// mayNotRun: a pod here is an example, a record or a test, so its images are optional.
	mayNotRun bool
	// isDisabled: a section around the value says "enabled: false".
	isDisabled bool
	shared     sharedParts
	// variables are those of the container around the value.
	variables yamldoc.Node
}

func (p place) under(key string) place {
	p.key = key
	p.mayNotRun = p.mayNotRun || key == "annotations"
	return p
}

func (p place) user() string { return cmp.Or(p.object, p.holder) }

func (w *walker) walk(value yamldoc.Node, at place) error {
	switch {
	case value.IsList():
		return w.walkList(value, at)
	case !value.IsMap():
		return nil
	case isObject(value):
		return w.walkObject(value, at)
	default:
		return w.walkFields(value, at, "")
	}
}

// unreadFields record an object's history, or select it, or are kubeadm's settings, or are documentation.
var unreadFields = []string{
	"managedFields", "kubectl.kubernetes.io/last-applied-configuration", "labels", "matchLabels", "nodeSelector",
	"clusterConfiguration", "_example",
}

// walkFields searches a mapping's values. It leaves out the field named skipped, unless that is empty.
func (w *walker) walkFields(mapping yamldoc.Node, at place, skipped string) error {
	var scalars, sections []field
	for keyNode, value := range mapping.Pairs() {
		f := field{key: keyNode.Text(), text: value.Text(), node: value}
		switch {
		case !value.Exists() || slices.Contains(unreadFields, f.key) || (skipped != "" && f.key == skipped):
		case value.IsScalar():
			scalars = append(scalars, w.readScalar(f, mapping, &at))
		default:
			sections = append(sections, f)
		}

		if strings.Contains(f.key, ":") {
			w.searchText(field{text: f.key, node: keyNode}, at)
		}
	}

	at.shared = w.searchFields(scalars, at)
	for _, section := range sections {
		if err := w.walk(section.node, at.under(section.key)); err != nil {
			return err
		}
	}
	return nil
}

// readScalar returns a field as it is to be searched, and notes what it tells of the mapping that it is in.
func (w *walker) readScalar(f field, mapping yamldoc.Node, at *place) field {
	if at.key == "binaryData" {
		f.text = decodeBinary(f.text)
		return f
	}

	switch f.key {
	case "enabled":
		if on, isBool := f.node.Bool(); isBool && !on {
			at.isDisabled = true
		}
	case "path":
		isCNI := strings.HasPrefix(f.text, "/etc/cni") || strings.HasPrefix(f.text, "/opt/cni")
		w.MountsCNI = w.MountsCNI || (isCNI && at.key == "hostPath")
	case "value": // As in a JSON patch.
		f.key = cmp.Or(mapping.Get("key").Text(), mapping.Get("path").Text(), f.key)
	case "content":
		f.key = cmp.Or(mapping.Get("path").Text(), f.key)
		if text, err := DecodeContent(mapping); err == nil {
			f.text = string(text)
		}
	}
	return f
}

func (w *walker) walkList(list yamldoc.Node, at place) error {
	items := list.Items()
	at.shared = w.searchFields(fieldsOfList(items, at), at.under(""))

	for _, item := range items {
		if err := w.walkItem(item, at); err != nil {
			return err
		}
	}
	return nil
}

func (w *walker) walkItem(item yamldoc.Node, at place) error {
	switch {
	case at.key == "containers" || at.key == "initContainers" || at.key == "ephemeralContainers":
		return w.walkContainer(item, at.under(""))
	case at.key == "volumes":
		return w.walkImageUser(item, volumeFields(item), at.under(""))
	case isVariable(item) && item.Get("value").Exists():
		return w.walkFields(item, at.under(""), "value")
	case isVariable(item):
		return w.walkFields(item, at.under(""), "default")
	default:
		return w.walk(item, at)
	}
}
