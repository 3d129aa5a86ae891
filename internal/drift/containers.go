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

// planned reports whether a name is one of the plan's, by its tag or by its digest.
func (c *checker) planned(name string) bool {
	got := ref.Split(name)
	return slices.ContainsFunc(c.want.Images, func(img demand.Demand) bool {
		want := ref.Split(img.Name)
		return want.Repo == got.Repo && (want.Key() == got.Key() || got.Tag != "" && got.Tag == want.Tag ||
			got.Digest != "" && c.matches(img, node.StoredImage{Names: []string{name}}))
	})
}

// imageOf returns a container's image, and the names that it may have been started by.
func (c *checker) imageOf(run node.Container) (img node.StoredImage, names []string) {
	img, _ = c.state.Find(run.Image)
	if i := slices.IndexFunc(c.state.Images, func(img node.StoredImage) bool { return anySame(img, run.ImageID) }); i >= 0 {
		img = c.state.Images[i]
	}
	// The kubelet starts containers by ID or by digest, and that says nothing of the pod's own name.
	if name := ref.Split(run.Image); name.Tag != "" {
		return img, []string{run.Image}
	}
	names = slices.Clone(img.Names)
	if run.Image != "" {
		names = append(names, run.Image)
	}
	slices.SortStableFunc(names, func(a, b string) int { return len(ref.Split(a).Digest) - len(ref.Split(b).Digest) })
	return img, names
}

func (c *checker) checkContainers() {
	for _, run := range c.state.Containers {
		img, names := c.imageOf(run)
		if run.Foreign || slices.ContainsFunc(names, c.planned) {
			continue
		}
		where := "the container " + cmp.Or(run.Name, "of "+run.ImageID)
		if run.Pod != "" {
			where += " of the pod " + run.Pod
		}
		switch f, related := c.relate(run, img, names); {
		case related:
			f.Evidence = where + " runs it" + f.Evidence
			c.report(f)
		case run.Namespace == systemNamespace && len(names) > 0:
			c.report(finding.Finding{
				Code: finding.UnknownContainer, Severity: finding.Warning, Image: names[0], Message: names[0] + " runs in kube-system, and is not in the plan",
				Evidence: where + " runs it", Fix: "add it with --image, or its YAML with --manifests",
			})
		case run.Namespace == systemNamespace && c.state.Partial == "":
			c.report(finding.Finding{
				Code: finding.UnknownContainer, Severity: finding.Warning, Message: where + " runs an image that has no name any more",
				Evidence: fmt.Sprintf("its image ID is %.12s; the tag has moved since it started", run.ImageID), Fix: "restart the pod, so that it runs the planned image",
			})
		}
	}
}

// relate finds the planned image that a container runs in place of.
func (c *checker) relate(run node.Container, img node.StoredImage, names []string) (finding.Finding, bool) {
	if len(names) == 0 {
		return finding.Finding{}, false
	}
	got, system := ref.Split(names[0]), run.Sandbox || run.Namespace == systemNamespace
	for _, want := range c.want.Images {
		name := ref.Split(want.Name)
		core := want.Component != resolver.Extra
		listed, _ := c.state.Find(want.Name)
		sameID := node.SameID(listed.ID, img.ID) || c.matches(want, img)
		switch {
		case !system && (run.Namespace != "" || !core || name.Repo != got.Repo):
			// Users may run any image, a planned one's other tag included, in their own namespaces.
		case name.Repo != got.Repo && name.Program() == got.Program() && (sameID || want.Required && name.Tag == got.Tag):
			f := finding.Finding{
				Code: finding.OtherName, Severity: finding.Error, Image: want.Name, Message: fmt.Sprintf("%s runs under another name, %s", want.Name, names[0]),
				Fix: "plan the name that the node asks for: leave out --as-kubeadm, or give --image-repository or --sandbox-image",
			}
			if sameID {
				f.Evidence = fmt.Sprintf(", with the same image ID, %.12s", img.ID)
			}
			return f, true
		}
	}
	if run.Sandbox {
		return finding.Finding{
			Code: finding.WrongSandbox, Severity: finding.Error, Image: names[0], Message: fmt.Sprintf("pods run with the sandbox image %s, which is not in the plan", names[0]),
			Fix: "add --sandbox-image " + names[0] + " to the request",
		}, true
	}
	return c.otherTag(run, got, system)
}

func (c *checker) otherTag(run node.Container, got ref.Name, system bool) (finding.Finding, bool) {
	for _, want := range c.want.Images {
		name := ref.Split(want.Name)
		core := want.Component != resolver.Extra
		same := name.Repo == got.Repo || system && core && name.Program() == got.Program()
		if !want.Required || !same || !system && (!core || run.Namespace != "") || want.Component == resolver.Pause || want.Component == resolver.Sandbox {
			continue
		}
		f := finding.Finding{
			Code: finding.OtherTag, Severity: finding.Error, Image: want.Name,
			Message:  fmt.Sprintf("%s runs at %s, not %s", name.Repo, cmp.Or(got.Tag, got.Digest), cmp.Or(name.Tag, name.Digest)),
			Evidence: ", as " + got.String(), Fix: "correct the request's versions, or add the running image with --image",
		}
		if c.upgradeAhead() {
			f.Severity, f.Fix = finding.Info, "none: the kubelet is "+c.state.Kubelet+", so the upgrade is still to come"
		}
		return f, true
	}
	return finding.Finding{}, false
}

// upgradeAhead reports whether the plan is for a later version than the node says that it runs.
func (c *checker) upgradeAhead() bool {
	kubelet, err := release.ParsePackaged(c.state.Kubelet)
	first, planErr := release.ParseVersion(c.want.Kubernetes[0])
	return err == nil && planErr == nil && kubelet.Cmp(first.Core()) < 0
}
