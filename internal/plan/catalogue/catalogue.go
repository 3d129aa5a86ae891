// Package catalogue knows what controllers start. For some, the images are compiled in: what each release holds is
// data in package manifests, and which resource starts which image is the table in operators.go. For others, it knows
// that their manifests name every image.
package catalogue

import (
	"slices"
	"sync"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
	"github.com/imgprep/imgprep/resolver"
)

// Facts is what the user's YAML says of operators.
type Facts struct {
	Pods []Pod
	// Named are all the images that the YAML names, in full form.
	Named []string
	// Resources are the objects that Follows names, and Settings those that HasSetting knows.
	Resources []Resource
	Settings  []Setting
}

// Pod is a container's image, in full form.
type Pod struct {
	Image, Object string
	Pos           yamldoc.Pos
}

// Resource is a custom resource.
type Resource struct {
	Group, Kind string
	Node        yamldoc.Node
}

// Setting is a variable, a flag or a key of a ConfigMap.
type Setting struct {
	Name, Value string
	// Object is the KIND/NAME that has it, and Group that one's API group.
	Object, Group string
	Pos           yamldoc.Pos
}

// Found is the answer to Lookup.
type Found struct {
	Images []Image
	Doubts []Doubt
	// Misread are full names that the YAML seems to give, and that the operator changes before it uses them.
	Misread []string
}

// Image is one that an operator starts.
type Image struct {
	// Name is spelled as the operator spells it.
	Name string
	// Operator has its name and release. Pos is that of the resource that calls for the image, or else its own.
	Operator, Evidence string
	Pos                yamldoc.Pos
}

// Doubt is a reason why the images may not be all.
type Doubt struct {
	Pos       yamldoc.Pos
	What, Fix string
	// Subject and Object are as in resolver.Doubt. Without a Subject, the doubt is about the file of Pos.
	Subject, Object string
	// SettledBy, if set, are the images by all of which the user shows that they have supplied what is missing.
	SettledBy ref.Patterns
	// IsOfProgram is true if Subject is a controller's image, and the images that are compiled into it are not known.
	IsOfProgram bool
}

// Planned returns the doubt as a plan has it.
func (d Doubt) Planned() resolver.Doubt {
	return resolver.Doubt{
		File: d.Pos.File, Line: d.Pos.Line, What: d.What, Fix: d.Fix, Subject: d.Subject, Object: d.Object,
	}
}

// HasImage reports whether a full name is that of a known controller. Lookup then answers for all that it starts.
func HasImage(image string) bool {
	return slices.ContainsFunc(operators, func(op operator) bool { return op.images.match(image) }) ||
		slices.ContainsFunc(controllers(), func(c controller) bool { return c.runsIn(image) })
}

// IsInjector reports whether a full name is that of a known controller which gives other pods their images.
func IsInjector(image string) bool {
	return slices.ContainsFunc(controllers(), func(c controller) bool { return c.Injects && c.runsIn(image) })
}

// HasResource reports whether a kind is that of a known controller. Lookup then answers for all that it starts.
func HasResource(group, kind string) bool {
	isItsOwn := func(c controller) bool { return c.Resources.has(group, kind) }
	return Follows(group, kind) || slices.ContainsFunc(controllers(), isItsOwn)
}

// Follows reports whether Lookup needs the resources of a kind.
func Follows(group, kind string) bool {
	return installers.has(group, kind) ||
		slices.ContainsFunc(operators, func(op operator) bool { return op.apis.has(group, kind) }) ||
		slices.ContainsFunc(controllers(), func(c controller) bool { return c.hasWorkload(group, kind) })
}

// StartsPods reports whether a known controller starts pods for a resource, as a role's rule names it.
func StartsPods(group, resource string) bool {
	isItsKind := func(kind string) bool { return kind != "" && isResourceOf(kind, resource) }
	isOfOperator := func(op operator) bool {
		return op.apis.hasGroup(group) &&
			slices.ContainsFunc(op.components, func(c component) bool { return isItsKind(c.kind) })
	}
	isOfController := func(c controller) bool {
		return c.Resources.hasGroup(group) && slices.ContainsFunc(c.Workloads, isItsKind)
	}

	return isInstallerResource(group, resource) || slices.ContainsFunc(operators, isOfOperator) ||
		slices.ContainsFunc(controllers(), isOfController)
}

// HasSetting reports whether a setting of that name bears on the images of a known controller.
func HasSetting(name string) bool {
	return settingNames()[name] || slices.ContainsFunc(operators, func(op operator) bool {
		return op.isUnfollowed(name)
	})
}

var settingNames = sync.OnceValue(func() map[string]bool {
	var all []string
	for _, op := range operators {
		all = append(all, op.settings...)
		for _, c := range op.components {
			all = append(all, c.setting)
		}
	}
	for _, c := range controllers() {
		all = slices.Concat(all, c.Settings, c.Unfollowed)
	}

	names := map[string]bool{}
	for _, name := range all {
		names[name] = name != ""
	}
	return names
})

// Lookup returns the images that the known controllers among the facts will start, and what they leave open.
func Lookup(facts Facts) Found {
	var found Found
	for _, op := range operators {
		for _, in := range op.installs(facts) {
			in.found = &found
			in.lookUp()
		}
	}

	facts.Named = slices.Clip(facts.Named)
	for _, img := range found.Images { // One operator may tell another what to start.
		facts.Named = append(facts.Named, ref.Full(img.Name))
	}
	for _, c := range controllers() {
		found.Doubts = append(found.Doubts, c.doubts(facts)...)
	}

	found.Doubts = append(found.Doubts, doubtsOfInstallers(facts)...)
	return found
}
