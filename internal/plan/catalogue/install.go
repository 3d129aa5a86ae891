package catalogue

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// install is one release of an operator in the user's YAML, with its resources.
type install struct {
	operator
	// pod is zero if the YAML has only the resources.
	pod       Pod
	resources []Resource
	settings  []Setting
	named     []string

	row   Row
	found *Found
}

func (op operator) installs(facts Facts) []*install {
	base := install{operator: op, settings: facts.Settings, named: facts.Named}
	for _, resource := range facts.Resources {
		if op.apis.has(resource.Group, resource.Kind) {
			base.resources = append(base.resources, resource)
		}
	}

	var installs []*install
	seen := map[string]bool{}
	for _, pod := range facts.Pods {
		if op.images.match(pod.Image) && !seen[pod.Image] {
			seen[pod.Image] = true
			in := base
			in.pod = pod
			installs = append(installs, &in)
		}
	}

	if len(installs) == 0 && len(base.resources) > 0 {
		return []*install{&base}
	}
	return installs
}

func (in *install) version() string { return ref.Split(in.pod.Image).Tag }

func (in *install) lookUp() {
	var isKnown bool
	in.row, isKnown = findRow(in.name, in.version())
	if needs := slices.DeleteFunc(in.needs(), in.isInSettings); !isKnown && len(needs) > 0 {
		in.doubtRelease(needs[0])
	}

	in.doubtUnfollowed()
	if in.follow != nil {
		in.follow(in)
	} else {
		in.takeComponents(func(_ component, name string) string { return name })
	}
}

// isInSettings reports whether the YAML names a need's whole image, so that nothing compiled in is needed.
func (in *install) isInSettings(n need) bool {
	settings := in.settingsNamed(n.setting)
	lacksTag := func(s Setting) bool { return ref.Split(s.Value).Repo == s.Value }
	return len(settings) > 0 && !slices.ContainsFunc(settings, lacksTag) && len(n.tags) == 0
}

// need is a component that will be started, and the resource that calls for it, if one does.
type need struct {
	component
	resource Resource
}

func (in *install) needs() []need {
	hasResources := slices.ContainsFunc(in.components, func(c component) bool { return len(in.ofKind(c.kind)) > 0 })

	var needs []need
	for _, c := range in.components {
		isMainKind := c.kind == in.mainKind()
		isExpected := c.isUsual && (!hasResources || (isMainKind && len(in.ofKind(c.kind)) == 0))
		if in.pod.Image != "" && (c.kind == "" || isExpected) {
			needs = append(needs, need{component: c})
		}

		for _, resource := range in.ofKind(c.kind) {
			if (c.when == "" || resource.has(c.when)) && !slices.ContainsFunc(c.unless, resource.has) {
				needs = append(needs, need{component: c, resource: resource})
			}
		}
	}
	return needs
}

// mainKind is the first that a component has. Nobody runs the operator without a resource of that kind.
func (op operator) mainKind() string {
	for _, c := range op.components {
		if c.kind != "" {
			return c.kind
		}
	}
	return ""
}

func (in *install) ofKind(kind string) []Resource {
	return slices.DeleteFunc(slices.Clone(in.resources), func(r Resource) bool { return r.Kind != kind })
}

// spec follows a path with dots. An empty one leads nowhere.
func (r Resource) spec(path string) yamldoc.Node {
	return r.Node.Get("spec").Get(strings.Split(path, ".")...)
}

func (r Resource) has(path string) bool { return isSet(r.spec(path)) }

func (r Resource) name() string {
	return cmp.Or(r.Node.Get("metadata", "name").Text(), r.Node.Get("metadata", "generateName").Text())
}

func (r Resource) String() string { return r.Kind + "/" + r.name() }

func isSet(value yamldoc.Node) bool {
	if isOn, isSwitch := value.Bool(); isSwitch {
		return isOn
	}
	return value.Exists() && (!value.IsScalar() || value.Text() != "")
}

// takeComponents adds the image of each need, under the name that rename gives it.
func (in *install) takeComponents(rename func(c component, name string) string) {
	for _, n := range in.needs() {
		compiledIn, isInRelease := in.row.Images[n.key]
		if !isInRelease {
			continue
		}
		if n.hasOwnTag {
			compiledIn += ":" + in.version()
		}

		for _, name := range in.afterSettings(n.component, compiledIn) {
			in.take(rename(n.component, n.afterResource(name)), cmp.Or(n.resource.Node.Pos(), in.pod.Pos))
		}
	}
}

// afterSettings returns a name for each value that the YAML gives a setting, or else the compiled-in one.
func (in *install) afterSettings(c component, compiledIn string) []string {
	var names []string
	for _, s := range in.settingsNamed(c.setting) {
		name := ref.Split(s.Value)
		if name.Tag == "" && name.Digest == "" && !c.isWhole {
			in.found.Misread = append(in.found.Misread, ref.Full(s.Value))
			name.Tag = ref.Split(compiledIn).Tag
		}
		names = append(names, name.String())
	}

	if len(names) == 0 {
		return []string{compiledIn}
	}
	return names
}

func (in *install) settingsNamed(name string) []Setting {
	return slices.DeleteFunc(slices.Clone(in.settings), func(s Setting) bool { return s.Name != name || s.Value == "" })
}

func (n need) afterResource(image string) string {
	name := ref.Split(image)
	name.Repo = cmp.Or(n.resource.spec(n.repository).Text(), name.Repo)
	for _, path := range slices.Backward(n.tags) {
		if tag := n.resource.spec(path).Text(); tag != "" {
			name.Tag = n.tagPrefix + strings.TrimPrefix(tag, n.tagPrefix)
		}
	}
	return name.String()
}

func (in *install) take(name string, pos yamldoc.Pos) {
	if _, err := ref.Parse(name); err != nil {
		what := in.name + " is set to start an image whose name is not valid"
		in.doubt(in.pod.Image, pos, what, "correct the setting, or fill it in")
		return
	}

	in.found.Images = append(in.found.Images, Image{
		Name: name, Operator: in.name + " " + in.version(), Evidence: in.row.Evidence, Pos: pos,
	})
}

func (in *install) doubtRelease(first need) {
	what := fmt.Sprintf("%s %s starts images that are compiled into it, and imgprep does not know that release",
		in.name, cmp.Or(in.version(), "named by digest"))
	if in.pod.Image == "" {
		what = fmt.Sprintf("%s starts images that are compiled into %s, whose own manifest is not given",
			first.resource, in.name)
	}

	in.doubtList(cmp.Or(in.pod.Image, first.resource.String()), cmp.Or(in.pod.Pos, first.resource.Node.Pos()), what)
	in.found.Doubts[len(in.found.Doubts)-1].IsOfProgram = in.pod.Image != ""
}

func (in *install) doubtUnfollowed() {
	for _, resource := range in.resources {
		if slices.Contains(in.unfollowedKinds, resource.Kind) && !isSet(resource.spec("image")) {
			what := fmt.Sprintf("imgprep does not know the image that %s starts", resource)
			in.doubtList(resource.String(), resource.Node.Pos(), what)
		}

		for _, path := range in.unfollowedFields {
			if field := resource.spec(path); isSet(field) {
				what := fmt.Sprintf("imgprep does not know the images that %s of %s leads to", path, resource)
				in.doubt(resource.String(), field.Pos(), what, "add them with --image")
			}
		}
	}

	for _, s := range in.settings {
		if in.isUnfollowed(s.Name) && s.Value != "" && s.Value != "false" && len(in.needs()) > 0 {
			what := fmt.Sprintf("imgprep does not follow the setting %s of %s", s.Name, in.name)
			in.doubtList(in.pod.Image, s.Pos, what)
		}
	}
}

// doubtList adds a doubt that the operator's own list of images settles.
func (in *install) doubtList(subject string, pos yamldoc.Pos, what string) {
	in.doubt(subject, pos, what, in.howToList+", and give the images to --images-from")
	in.found.Doubts[len(in.found.Doubts)-1].SettledBy = in.signs
}

func (in *install) doubt(subject string, pos yamldoc.Pos, what, fix string) {
	doubt := Doubt{Subject: subject, Pos: pos, What: what, Fix: fix}
	if subject == in.pod.Image {
		doubt.Object = in.pod.Object
	}
	in.found.Doubts = append(in.found.Doubts, doubt)
}
