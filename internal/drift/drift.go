// Package drift compares a node with a plan. It is pure.
package drift

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/demand"
	"github.com/imgprep/imgprep/internal/finding"
	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/phrase"
	"github.com/imgprep/imgprep/internal/ref"
	"github.com/imgprep/imgprep/resolver"
)

const loadFix = "load a bundle that holds it: `imgprep load`"

// checker judges one node.
type checker struct {
	want     *demand.Set
	state    *node.State
	role     resolver.Role
	findings []finding.Finding
	unproven []string
	loose    []string
}

// Check compares a node with the images of a lock, and with its digests if it has any. The node is
// judged by its own role and architecture where it tells them.
func Check(want *demand.Set, state *node.State) []finding.Finding {
	c := &checker{want: want, state: state, role: cmp.Or(state.Role, want.Role)}
	if state.Arch != "" && !slices.Contains(want.Arch, state.Arch) {
		c.report(finding.Finding{
			Code: finding.WrongPlatform, Severity: finding.Error, Message: "the node is " + state.Arch,
			Evidence: "the images are for " + strings.Join(want.Arch, " and "), Fix: "add " + state.Arch + " to --arch",
		})
		return c.findings
	}
	sandbox := c.sandbox()
	for _, img := range want.Images {
		ownSandbox := ref.Split(img.Name).Key() == ref.Split(sandbox).Key()
		switch {
		case ownSandbox:
			c.checkImage(img, c.sandboxEvidence())
		case !img.Required, !img.Component.RunsOn(c.role), img.Arch != "" && state.Arch != "" && img.Arch != state.Arch:
		case img.Component != resolver.Sandbox || sandbox == "":
			c.checkImage(img, strings.Join(img.Reasons, "; "))
		}
	}
	c.checkSandbox(sandbox)
	c.checkContainers()
	c.summarize()
	return c.findings
}

// report keeps one finding for each thing said, however many containers show it.
func (c *checker) report(f finding.Finding) {
	f.Node = c.state.Name
	if !slices.ContainsFunc(c.findings, func(old finding.Finding) bool { return old.Code == f.Code && old.Message == f.Message }) {
		c.findings = append(c.findings, f)
	}
}

func (c *checker) checkImage(want demand.Demand, why string) {
	got, there := c.state.Find(want.Name)
	if !there {
		c.checkAbsent(want, why)
		return
	}
	if got.Incomplete {
		c.report(finding.Finding{
			Code: finding.ImageMissing, Severity: finding.Error, Image: want.Name, Message: want.Name + " has lost its layers",
			Evidence: "the runtime lists the name, and has neither the layers nor their unpacked form", Fix: loadFix,
		})
	}
	if got.Pin == node.Unpinned {
		c.loose = append(c.loose, want.Name)
	}
	c.checkContent(want, got)
}

func (c *checker) checkAbsent(want demand.Demand, why string) {
	name := ref.Split(want.Name)
	runs := slices.ContainsFunc(c.state.Containers, func(run node.Container) bool { return run.Image == want.Name && !run.Waiting })
	if c.state.Partial != "" {
		if !runs {
			c.unproven = append(c.unproven, want.Name)
		}
		return
	}
	for _, img := range c.state.Images {
		for _, other := range img.Names {
			twin := ref.Split(other)
			if img.MoreNames && twin.Program() == name.Program() {
				c.unproven = append(c.unproven, want.Name)
				return
			}
			if name.Digest == "" && twin.Tag != "" && (twin.Tag == name.Tag && twin.Program() == name.Program() || c.matches(want, img)) {
				c.report(finding.Finding{
					Code: finding.OtherName, Severity: finding.Error, Image: want.Name, Message: fmt.Sprintf("%s is missing, and is there as %s", want.Name, other),
					Evidence: why + "; the kubelet asks by the exact name", Fix: "load it under that name, or correct imageRepository",
				})
				return
			}
		}
	}
	c.report(finding.Finding{Code: finding.ImageMissing, Severity: finding.Error, Image: want.Name, Message: want.Name + " is missing", Evidence: why, Fix: loadFix})
}

// ids are all the digests that a node gives for an image.
func ids(img node.StoredImage) (ids []string) {
	if img.ID != "" {
		ids = append(ids, img.ID)
	}
	for _, name := range img.Names {
		if _, digest, ok := strings.Cut(name, "@sha256:"); ok {
			ids = append(ids, digest)
		}
	}
	return ids
}

func anySame(img node.StoredImage, digests ...string) bool {
	return slices.ContainsFunc(ids(img), func(id string) bool {
		return slices.ContainsFunc(digests, func(digest string) bool { return node.SameID(id, digest) })
	})
}

// matches reports whether a node's image is the locked one, by whichever digest the node gives.
func (c *checker) matches(want demand.Demand, got node.StoredImage) bool {
	digests := []string{want.Digest.Hex, strings.TrimPrefix(want.Packed, "sha256:")}
	for _, p := range want.Platforms {
		if c.state.Arch == "" || p.Arch == c.state.Arch {
			digests = append(digests, p.Manifest.Hex, p.Config.Hex)
		}
	}
	return anySame(got, digests...)
}

func (c *checker) checkContent(want demand.Demand, got node.StoredImage) {
	arch := got.Arch
	for _, p := range want.Platforms {
		// The lock knows better than a config, which in upstream's old images always says amd64.
		if node.SameID(got.ID, p.Config.Hex) || node.SameID(got.ID, p.Manifest.Hex) {
			arch = p.Arch
		}
	}
	wrongArch := arch != "" && (c.state.Arch != "" && arch != c.state.Arch || !slices.Contains(c.want.Arch, arch))
	switch {
	case wrongArch && arch != want.Arch:
		c.report(finding.Finding{
			Code: finding.WrongPlatform, Severity: finding.Error, Image: want.Name, Message: want.Name + " is for " + arch,
			Evidence: "the node is " + cmp.Or(c.state.Arch, strings.Join(c.want.Arch, " or ")), Fix: "pack with the node's --arch, and load again",
		})
	case want.Digest.Hex != "" && len(ids(got)) > 0 && !c.matches(want, got):
		f := finding.Finding{
			Code: finding.DigestDiffers, Severity: finding.Error, Image: want.Name, Message: want.Name + " is not the image that the lock pins",
			Evidence: fmt.Sprintf("the node has %.12s, and the lock has %.19s", ids(got)[0], want.Digest), Fix: "load the locked image: `imgprep load`",
		}
		if got.ID == "" && c.state.Capabilities().OwnDigests {
			f.Severity, f.Evidence = finding.Warning, f.Evidence+"; CRI-O gives a loaded image a digest of its own, so check on the node"
		}
		c.report(f)
	}
}

func (c *checker) summarize() {
	if len(c.unproven) > 0 {
		c.report(finding.Finding{
			Code: finding.ImageUnproven, Severity: finding.Warning, Message: "the listing is partial, so absent images prove nothing: " + phrase.Some(c.unproven, 3),
			Evidence: cmp.Or(c.state.Partial, "a node reports at most five names for one image"), Fix: "run `imgprep check` on the node, or give its whole image list",
		})
	}
	if len(c.loose) == 0 {
		return
	}
	f := finding.Finding{
		Code: finding.Unpinned, Severity: finding.Warning, Message: "not pinned: " + phrase.Some(c.loose, 3),
		Evidence: "the kubelet deletes unused images once the disk is 85% full", Fix: "`imgprep load` pins them",
	}
	if !c.state.Capabilities().MayPin {
		f.Severity, f.Fix = finding.Info, "imgprep cannot pin on "+c.state.Describe()+", so keep the bundle on the node"
	}
	c.report(f)
}
