package drift

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/imgprep/imgprep/internal/demand"
	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/internal/release"
	"github.com/imgprep/imgprep/resolver"
)

const systemNamespace = "kube-system"

// running is a container, with what the node's images tell of it.
type running struct {
	node.Container
	// stored is empty if the node does not list the container's image.
	stored node.StoredImage
	// names are those that it may have been started by. Findings use the first.
	names []string
}

func (r running) inSystemNamespace() bool {
	return r.Namespace == systemNamespace
}

// describe names the container for a sentence.
func (r running) describe() string {
	description := "the container " + cmp.Or(r.Name, "of "+r.ImageID)
	if r.Pod != "" {
		description += " of the pod " + r.Pod
	}
	return description
}

// checkContainers looks for containers of Kubernetes whose image is not in the plan.
func (c *checker) checkContainers() {
	for _, container := range c.state.Containers {
		if container.Foreign {
			continue
		}

		stored := c.storedImageOf(container)
		run := running{Container: container, stored: stored, names: possibleNames(container, stored)}
		if !slices.ContainsFunc(run.names, c.isPlanned) {
			c.checkUnplanned(run)
		}
	}
}

// storedImageOf goes by the ID before the name, since a tag may have moved since the container started.
func (c *checker) storedImageOf(container node.Container) node.StoredImage {
	for _, stored := range c.state.Images {
		if hasAnyDigest(stored, container.ImageID) {
			return stored
		}
	}

	stored, _ := c.state.Find(container.Image)
	return stored
}

// possibleNames returns the names that a container may have been started by, those with a digest last.
func possibleNames(container node.Container, stored node.StoredImage) []string {
	if ref.Split(container.Image).Tag != "" {
		return []string{container.Image}
	}

	// The kubelet starts containers by ID or by digest, and that says nothing of the pod's own name.
	names := slices.Clone(stored.Names)
	if container.Image != "" {
		names = append(names, container.Image)
	}

	slices.SortStableFunc(names, func(a, b string) int {
		return cmp.Compare(len(ref.Split(a).Digest), len(ref.Split(b).Digest))
	})
	return names
}

// isPlanned reports whether a name is one of the plan's, by its tag or by its digest.
func (c *checker) isPlanned(name string) bool {
	got := ref.Split(name)
	for _, want := range c.want.Images {
		wantName := ref.Split(want.Name)
		if wantName.Repo != got.Repo {
			continue
		}

		sameTag := got.Tag != "" && got.Tag == wantName.Tag
		if sameTag || got.Key() == wantName.Key() {
			return true
		}

		if got.Digest != "" && c.isLockedImage(want, node.StoredImage{Names: []string{name}}) {
			return true
		}
	}
	return false
}

// checkUnplanned reports the closest explanation for a container whose image is not in the plan.
func (c *checker) checkUnplanned(run running) {
	if len(run.names) == 0 {
		// A partial listing may have left out the image, and its names with it.
		if run.inSystemNamespace() && c.state.Partial == "" {
			c.reportNamelessImage(run)
		}
		return
	}

	if want, ok := c.findUnderOtherName(run); ok {
		c.reportOtherName(run, want)
		return
	}

	if run.Sandbox {
		c.reportRunningSandbox(run)
		return
	}

	if want, ok := c.findAtOtherTag(run); ok {
		c.reportOtherTag(run, want)
		return
	}

	if run.inSystemNamespace() {
		c.reportUnknownContainer(run)
	}
}

// findUnderOtherName returns the planned image that a system container runs from another repository.
func (c *checker) findUnderOtherName(run running) (demand.Demand, bool) {
	if !run.Sandbox && !run.inSystemNamespace() {
		return demand.Demand{}, false
	}

	got := ref.Split(run.names[0])
	for _, want := range c.want.Images {
		wantName := ref.Split(want.Name)
		if wantName.Repo == got.Repo || wantName.Program() != got.Program() {
			continue
		}

		requiredAtThisTag := want.Required && wantName.Tag == got.Tag
		if requiredAtThisTag || c.hasSameID(want, run.stored) {
			return want, true
		}
	}
	return demand.Demand{}, false
}

// hasSameID reports whether a stored image is the demanded one, by the node's own list or by the lock.
func (c *checker) hasSameID(want demand.Demand, stored node.StoredImage) bool {
	listed, _ := c.state.Find(want.Name)
	return node.SameID(listed.ID, stored.ID) || c.isLockedImage(want, stored)
}

// findAtOtherTag returns the required image of which a container runs another version.
func (c *checker) findAtOtherTag(run running) (demand.Demand, bool) {
	got := ref.Split(run.names[0])
	for _, want := range c.want.Images {
		isPause := want.Component == resolver.Pause || want.Component == resolver.Sandbox
		if want.Required && !isPause && runsInPlaceOf(want, got, run.Namespace) {
			return want, true
		}
	}
	return demand.Demand{}, false
}

// runsInPlaceOf reports whether a container of the image got does the job of a planned image.
func runsInPlaceOf(want demand.Demand, got ref.Name, namespace string) bool {
	wantName := ref.Split(want.Name)
	sameRepo := wantName.Repo == got.Repo
	isAddOn := want.Component == resolver.Extra

	switch namespace {
	case systemNamespace:
		return sameRepo || (!isAddOn && wantName.Program() == got.Program())
	case "": // The source does not tell, so only the repositories of Kubernetes' own images count.
		return sameRepo && !isAddOn
	default: // Users may run any image in their own namespaces, a planned one's other tag included.
		return false
	}
}

// upgradeIsAhead reports whether the plan is for a later version than the node says that it runs.
func (c *checker) upgradeIsAhead() bool {
	kubelet, err := release.ParsePackaged(c.state.Kubelet)
	if err != nil {
		return false
	}

	planned, err := release.ParseVersion(c.want.Kubernetes[0])
	return err == nil && kubelet.Cmp(planned.Core()) < 0
}

func (c *checker) reportOtherName(run running, want demand.Demand) {
	evidence := run.describe() + " runs it"
	if c.hasSameID(want, run.stored) {
		evidence += fmt.Sprintf(", with the same image ID, %.12s", run.stored.ID)
	}

	c.report(finding.Finding{
		Code:     finding.OtherName,
		Severity: finding.Error,
		Image:    want.Name,
		Message:  fmt.Sprintf("%s runs under another name, %s", want.Name, run.names[0]),
		Evidence: evidence,
		Fix: "plan the name that the node asks for: " +
			"leave out --as-kubeadm, or give --image-repository or --sandbox-image",
	})
}

func (c *checker) reportRunningSandbox(run running) {
	name := run.names[0]
	c.report(finding.Finding{
		Code:     finding.WrongSandbox,
		Severity: finding.Error,
		Image:    name,
		Message:  fmt.Sprintf("pods run with the sandbox image %s, which is not in the plan", name),
		Evidence: run.describe() + " runs it",
		Fix:      "add --sandbox-image " + name + " to the request",
	})
}

func (c *checker) reportOtherTag(run running, want demand.Demand) {
	got := ref.Split(run.names[0])
	wantName := ref.Split(want.Name)
	f := finding.Finding{
		Code:     finding.OtherTag,
		Severity: finding.Error,
		Image:    want.Name,
		Message:  fmt.Sprintf("%s runs at %s, not %s", wantName.Repo, tagOrDigest(got), tagOrDigest(wantName)),
		Evidence: run.describe() + " runs it, as " + got.String(),
		Fix:      "correct the request's versions, or add the running image with --image",
	}

	if c.upgradeIsAhead() {
		f.Severity = finding.Info
		f.Fix = "none: the kubelet is " + c.state.Kubelet + ", so the upgrade is still to come"
	}
	c.report(f)
}

func tagOrDigest(name ref.Name) string {
	return cmp.Or(name.Tag, name.Digest)
}

func (c *checker) reportUnknownContainer(run running) {
	name := run.names[0]
	c.report(finding.Finding{
		Code:     finding.UnknownContainer,
		Severity: finding.Warning,
		Image:    name,
		Message:  name + " runs in kube-system, and is not in the plan",
		Evidence: run.describe() + " runs it",
		Fix:      "add it with --image, or its YAML with --manifests",
	})
}

func (c *checker) reportNamelessImage(run running) {
	c.report(finding.Finding{
		Code:     finding.UnknownContainer,
		Severity: finding.Warning,
		Message:  run.describe() + " runs an image that has no name any more",
		Evidence: fmt.Sprintf("its image ID is %.12s; the tag has moved since it started", run.ImageID),
		Fix:      "restart the pod, so that it runs the planned image",
	})
}
