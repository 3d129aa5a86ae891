package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/verdict/finding"
)

// checkContent judges the image that the node has under a demanded name: its platform, then its digest.
func (c *checker) checkContent(want Demand, stored node.StoredImage) {
	if c.reportUnusableIndex(want, stored) {
		return
	}

	arch := archOf(want, stored)
	if c.isWrongArch(want, arch) {
		c.reportImagePlatform(want, arch)
		return
	}

	held := stored.IndexArches
	if arch != "" {
		held = []string{arch}
	}
	c.ruleOutArches(want, held)

	if c.state.Source == node.Listing && want.Digest.Hex != "" && len(digestsOf(stored)) == 0 {
		c.reportNamesOnly()
	}

	bothHaveDigests := want.Digest.Hex != "" && len(digestsOf(stored)) > 0
	if bothHaveDigests && !c.isLockedImage(want, stored) {
		c.reportDigestDiffers(want, stored)
	}
}

// archOf returns a stored image's architecture, or "" if that is unknown.
func archOf(want Demand, stored node.StoredImage) string {
	arch := stored.Arch

	// The lock knows better than a config, which in upstream's old images always says amd64.
	for _, platform := range want.Platforms {
		if node.SameID(stored.ID, platform.Config.Hex) || node.SameID(stored.ID, platform.Manifest.Hex) {
			arch = platform.Arch
		}
	}
	return arch
}

func (c *checker) isWrongArch(want Demand, arch string) bool {
	// A name such as pause-arm64 rightly holds that architecture on any node.
	if arch == "" || arch == want.Arch {
		return false
	}

	differsFromNode := c.state.Arch != "" && arch != c.state.Arch
	return differsFromNode || !slices.Contains(c.want.Arch, arch)
}

func (c *checker) reportImagePlatform(want Demand, arch string) {
	c.report(finding.Finding{
		Code:     finding.WrongPlatform,
		Severity: finding.Error,
		Image:    want.Name,
		Message:  want.Name + " is for " + arch,
		Evidence: "the node is " + cmp.Or(c.state.Arch, strings.Join(c.want.Arch, " or ")),
		Fix:      "pack with the node's --arch, and load again",
	})
}

func (c *checker) reportDigestDiffers(want Demand, stored node.StoredImage) {
	c.differing[want.Digest] = true

	f := finding.Finding{
		Code:     finding.DigestDiffers,
		Severity: finding.Error,
		Image:    want.Name,
		Message:  want.Name + " is not the image that the lock pins",
		Evidence: c.contrast(want, stored),
		Fix:      "load the locked image: `imgprep load`",
	}

	switch {
	case c.isPulled(want.Name):
		f.Message = want.Name + " was pulled with other content than the lock's"
		f.Fix = "push the locked image: `imgprep push --replace`; then `imgprep load --pull`"
	case stored.ID == "" && c.OnDemand:
		f.Fix += "; if its tag in the registry also has other architectures, give --registry"
	}

	// With no image ID, all that differs is a digest that the runtime may have made itself.
	if stored.ID == "" && c.state.Capabilities().OwnDigests {
		doubtOwnDigest(&f)
	}
	c.report(f)
}

// contrast sets what the node gives for an image beside the lock's value of the same kind. An ID comes with the
// locked digest too, since some tools give that as the ID.
func (c *checker) contrast(want Demand, stored node.StoredImage) string {
	if stored.ID == "" {
		return fmt.Sprintf("the node has digest sha256:%.12s; the lock expects %.19s",
			digestsOf(stored)[0], want.Digest)
	}

	arch := cmp.Or(stored.Arch, c.state.Arch)
	for _, platform := range want.Platforms {
		if platform.Arch == arch || len(want.Platforms) == 1 {
			return fmt.Sprintf("the node has image ID %.12s; the lock expects %.12s (digest %.19s)",
				stored.ID, platform.Config.Hex, want.Digest)
		}
	}
	return fmt.Sprintf("the node has image ID %.12s, which is that of no platform of the lock's digest %.19s",
		stored.ID, want.Digest)
}

func doubtOwnDigest(f *finding.Finding) {
	f.Severity = finding.Warning
	f.Unproven = true
	f.Evidence += "; an image that podman loaded has a digest of its own, so check on the node"
}

// isLockedImage reports whether a stored image is the locked one, by whichever digest the node gives.
func (c *checker) isLockedImage(want Demand, stored node.StoredImage) bool {
	return hasAnyDigest(stored, c.lockedDigests(want)...)
}

// lockedDigests returns, in hex, all that this node may call the locked image by.
func (c *checker) lockedDigests(want Demand) []string {
	locked := []string{want.Digest.Hex, strings.TrimPrefix(want.Packed, "sha256:")}
	locked = append(locked, want.InRegistry...)
	for _, platform := range want.Platforms {
		if c.state.Arch == "" || platform.Arch == c.state.Arch {
			locked = append(locked, platform.Manifest.Hex, platform.Config.Hex)
		}
	}
	return locked
}

// findDigest takes hex, which may be cut short.
func (c *checker) findDigest(hex string) (node.StoredImage, bool) {
	for _, stored := range c.state.Images {
		if hex != "" && hasAnyDigest(stored, hex) {
			return stored, true
		}
	}
	return node.StoredImage{}, false
}

// hasAnyDigest compares digests in hex. Those on either side may be cut short.
func hasAnyDigest(stored node.StoredImage, digests ...string) bool {
	for _, own := range digestsOf(stored) {
		for _, digest := range digests {
			if node.SameID(own, digest) {
				return true
			}
		}
	}
	return false
}

// digestsOf returns, in hex, all the digests that a node gives for an image: its ID, and those in its names.
func digestsOf(stored node.StoredImage) []string {
	var digests []string
	if stored.ID != "" {
		digests = append(digests, stored.ID)
	}

	for _, name := range stored.Names {
		if _, digest, ok := strings.Cut(name, "@sha256:"); ok {
			digests = append(digests, digest)
		}
	}
	return digests
}
