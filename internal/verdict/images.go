package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/sys/phrase"
	"github.com/imgprep/imgprep/internal/verdict/finding"
	"github.com/imgprep/imgprep/resolver"
)

const (
	loadFix = "load a bundle that has it: `imgprep load`"
	// namesInSummary is how many images a finding about many of them names.
	namesInSummary = 3
)

// checkImages looks for each image that this node will ask for.
func (c *checker) checkImages() {
	c.reportFailedPulls()
	for _, want := range c.want.Images {
		want = c.asAsked(want)
		isSandbox := c.isSandbox(want)

		switch {
		case c.hasFailedPull(want.Name), c.isProvedByPods(want, isSandbox):
		case isSandbox: // The node needs it, even if the plan has it as optional.
			c.checkImage(want, c.sandboxEvidence())
		case c.nodeNeeds(want):
			c.checkImage(want, strings.Join(want.Reasons, "; "))
		case want.IsCoverAddOn() && c.isForNodesArch(want):
			c.checkOptional(want)
		}
	}
}

// checkHeldImages judges only the planned images that the node has, since the kubelet would use those and not pull.
func (c *checker) checkHeldImages() {
	for _, want := range c.want.Images {
		want = c.asAsked(want)
		stored, found := c.state.Find(want.Name)
		if !found {
			continue
		}

		if stored.Incomplete {
			c.reportIncomplete(want.Name, stored)
		}
		c.checkContent(want, stored)
	}
}

// asAsked gives an add-on the name that push gave it, if the node has that and no pod asks for upstream's.
func (c *checker) asAsked(want Demand) Demand {
	if len(want.Pushed) == 0 || c.asked[ref.Split(want.Name).Key()] {
		return want
	}

	i := slices.IndexFunc(want.Pushed, func(name string) bool { return c.asked[ref.Split(name).Key()] })
	if i < 0 {
		i = slices.IndexFunc(want.Pushed, func(name string) bool {
			_, found := c.state.Find(name)
			return found
		})
	}

	if i >= 0 {
		want.Name = want.Pushed[i]
		want.Spellings = nil
	}
	return want
}

// checkOptional judges an image that an operator may start. If it is absent, nothing is known to fail.
func (c *checker) checkOptional(want Demand) {
	_, isLocked := want.For(c.state.Arch)
	isNotBuilt := len(want.Platforms) > 0 && c.state.Arch != "" && !isLocked

	switch _, found := c.state.Find(want.Name); {
	case isNotBuilt:
	case found:
		c.checkImage(want, strings.Join(want.Reasons, "; "))
	case !c.state.Runs(want.Name):
		c.absentOptional = append(c.absentOptional, want.Name)
	}
}

func (c *checker) reportAbsentOptional() {
	if len(c.absentOptional) == 0 {
		return
	}

	c.reportDoubt(finding.Finding{
		Code:     finding.ImageUnproven,
		Message:  "the node does not show these optional images: " + phrase.Some(c.absentOptional, namesInSummary),
		Evidence: "an add-on names them outside a pod, or has them compiled in, so it may start them",
		Fix:      "load a bundle that has them; or --exclude those that never run",
	})
}

// isForNodesArch reports whether the node's architecture wants the image. With --image-arch, a node of another
// architecture may lack an add-on, but never one of kubeadm's images.
func (c *checker) isForNodesArch(want Demand) bool {
	if want.Component != resolver.Extra {
		want.OnlyOn = nil
	}
	return c.state.Arch == "" || want.IsFor(c.state.Arch)
}

// nodeNeeds reports whether the node will ask for an image that is not its own sandbox image.
func (c *checker) nodeNeeds(want Demand) bool {
	if !want.Required || !want.Component.RunsOn(c.role) {
		return false
	}

	usesOtherSandbox := want.Component == resolver.Sandbox && c.sandbox.Name != ""
	return c.isForNodesArch(want) && !usesOtherSandbox
}

// checkImage judges one image. why says why the node needs it.
func (c *checker) checkImage(want Demand, why string) {
	stored, found := c.state.Find(want.Name)
	isPulled := c.isPulled(want.Name) // Then it does not matter whether the kubelet deletes it, or pulls it again.
	if !isPulled {
		c.checkPulls(want, stored)
	}
	if !found {
		c.checkUnlisted(want, why)
		return
	}

	if stored.Incomplete {
		c.reportIncomplete(want.Name, stored)
	}
	if stored.Pin == node.Unpinned && !isPulled {
		c.unpinned = append(c.unpinned, want.Name)
	}
	c.noteIfCollectable(want.Name, stored)

	c.checkContent(want, stored)
	c.checkSpellings(want, stored)
}

func (c *checker) reportIncomplete(name string, stored node.StoredImage) {
	c.report(finding.Finding{
		Code:     finding.ImageMissing,
		Severity: finding.Error,
		Image:    name,
		Message:  name + " " + faultOfStored(stored),
		Evidence: cmp.Or(stored.Damage, "the runtime lists the image, but has neither its layers nor their "+
			"unpacked files"),
		Fix: cmp.Or(stored.Repair, loadFix),
	})
}

func faultOfStored(stored node.StoredImage) string {
	return cmp.Or(stored.Fault, "has lost its layers")
}

// checkUnlisted judges an image that the node does not list under the demanded name.
func (c *checker) checkUnlisted(want Demand, why string) {
	if c.reportFailedLookup(want) || c.reportHiddenDigest(want) {
		return
	}

	if c.state.Partial != "" {
		if !c.state.Runs(want.Name) {
			c.unproven = append(c.unproven, want.Name)
		}
		return
	}

	wantName := ref.Split(want.Name)
	locked := c.lockedDigests(want)
	for _, stored := range c.state.Images {
		isLocked := hasAnyDigest(stored, locked...)
		for _, name := range stored.Names {
			storedName := ref.Split(name)

			// The demanded name may be one of those that the source left out.
			if stored.MoreNames && storedName.Program() == wantName.Program() {
				c.unproven = append(c.unproven, want.Name)
				return
			}

			// A name by digest is never taken for another name of the image.
			bothByTag := wantName.Digest == "" && storedName.Tag != ""
			if bothByTag && (sameProgramAndTag(storedName, wantName) || isLocked) {
				c.reportStoredAs(want, name, why)
				return
			}
		}
	}

	f := finding.Finding{
		Code:     finding.ImageMissing,
		Severity: finding.Error,
		Image:    want.Name,
		Message:  want.Name + " is missing",
		Evidence: why,
		Fix:      loadFix,
	}
	if wantName.Digest != "" && c.state.ForgetsDigests {
		f.Message += ", and " + c.state.Runtime + " forgets digests when it loads an archive"
		f.Fix = "name the image by its tag, or have the node pull it from `imgprep serve`"
	}
	c.report(f)
}

func sameProgramAndTag(a, b ref.Name) bool {
	return a.Tag == b.Tag && a.Program() == b.Program()
}

func (c *checker) reportStoredAs(want Demand, otherName, why string) {
	c.report(finding.Finding{
		Code:     finding.OtherName,
		Severity: finding.Error,
		Image:    want.Name,
		Message:  fmt.Sprintf("%s is missing, and is there as %s", want.Name, otherName),
		Evidence: why + "; the kubelet asks by the exact name",
		Fix:      "load it under that name, or correct imageRepository",
	})
}

func (c *checker) reportUnproven() {
	if len(c.unproven) == 0 {
		return
	}

	c.reportDoubt(finding.Finding{
		Code: finding.ImageUnproven,
		Message: "the listing is partial, " +
			"so these images may still be on the node: " + phrase.Some(c.unproven, namesInSummary),
		Evidence: cmp.Or(c.state.Partial, "a node reports at most five names for one image"),
		Fix:      "run `imgprep check` on the node, or give its whole image list",
	})
}

func (c *checker) reportUnpinned() {
	if len(c.unpinned) == 0 {
		return
	}

	f := finding.Finding{
		Code:     finding.Unpinned,
		Severity: finding.Warning,
		Message:  "not pinned: " + phrase.Some(c.unpinned, namesInSummary),
		Evidence: "the kubelet by default deletes unused images once the disk is 85% full",
		Fix:      "`imgprep load` pins them",
	}
	if !c.state.Capabilities().MayPin {
		f.Severity = finding.Info
		f.Fix = "imgprep cannot pin on " + c.state.Describe() + ", so keep the bundle on the node"
	}
	c.report(f)
}
