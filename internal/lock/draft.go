package lock

import (
	"slices"

	"github.com/imgprep/imgprep/internal/plan/project"
	"github.com/imgprep/imgprep/resolver"
)

// Draft returns a plan as a lock that has no digests yet.
func Draft(request project.Settings, plan *resolver.Plan) *Lock {
	l := &Lock{
		FormatVersion: FormatVersion, Request: request,
		Kubernetes: plan.Kubernetes, Kubeadm: plan.Kubeadm, Arch: plan.Arch, Role: plan.Role,
	}
	l.Images = slices.Grow(l.Images, len(plan.Images))
	for _, img := range plan.Images {
		l.Images = append(l.Images, NewEntry(img))
	}
	for _, doubt := range slices.Concat(plan.Doubts, plan.Accepted) {
		l.AddDoubts(NewDoubt(doubt))
	}

	l.Sort()
	return l
}

// WithDigestsOf returns a draft with all that another lock has looked up of its images. An image that the other
// lacks, or has for other architectures, stays without digests.
func (l *Lock) WithDigestsOf(locked *Lock) *Lock {
	if slices.ContainsFunc(l.Arch, func(arch string) bool { return !slices.Contains(locked.Arch, arch) }) {
		return l
	}

	filled := *l
	filled.Images, filled.LeftOut, filled.Files = []Entry{}, locked.LeftOut, locked.Files
	for _, entry := range l.Images {
		kept, isLocked := locked.Find(entry.Name)
		switch {
		case l.NewlyStatedDigest(entry.Name, locked) != "":
		case isLocked && !kept.IsArtifact() && slices.Equal(kept.OnlyOn, entry.OnlyOn):
			entry.Digest, entry.Packed, entry.Platforms = kept.Digest, kept.Packed, kept.Platforms
			entry.NestedIndexes, entry.OwnDigest = kept.NestedIndexes, kept.OwnDigest
			entry.Signatures, entry.NoSignatures = kept.Signatures, kept.NoSignatures
		case !entry.Required && locked.leavesOut(entry.Name):
			continue
		}
		filled.Images = append(filled.Images, entry)
	}

	filled.Artifacts = slices.Clone(l.Artifacts)
	for i, artifact := range l.Artifacts {
		if kept, _ := locked.Find(artifact.Name); kept.IsArtifact() && kept.Artifact.IsSameChart(artifact) {
			filled.Artifacts[i] = *kept.Artifact
			filled.Artifacts[i].Chart, filled.Artifacts[i].Archive = artifact.Chart, artifact.Archive
		}
	}
	return &filled
}

// NewlyStatedDigest returns the digest that the key running has for an image, unless the old lock was made for that.
func (l *Lock) NewlyStatedDigest(name string, old *Lock) string {
	stated := l.Request.FindRunning(name).Digest
	locked, isLocked := old.Find(name)
	if isLocked && (stated == locked.Digest.String() || stated == old.Request.FindRunning(name).Digest) {
		return ""
	}
	return stated
}

// NewEntry is a plan's image, still without digests.
func NewEntry(img resolver.Image) Entry {
	entry := Entry{Name: img.Name, Component: img.Component, Required: img.Required, Arch: img.Arch}
	entry.Spellings, entry.OnlyOn, entry.From = img.Spellings, img.OnlyOn, img.From
	entry.WholeIndex, entry.Also, entry.Kubernetes = img.WholeIndex, img.Also, img.Kubernetes
	for _, reason := range img.Reasons {
		entry.Reasons = append(entry.Reasons, reason.Text)
	}
	return entry
}

// Plan returns the lock's images as a plan.
func (l *Lock) Plan() *resolver.Plan {
	plan := &resolver.Plan{Kubernetes: l.Kubernetes, Kubeadm: l.Kubeadm, Arch: l.Arch, Role: l.Role}
	plan.AddOnsOnly = l.AddOnsOnly()
	for _, entry := range l.Images {
		plan.Images = append(plan.Images, entry.planned())
	}
	for _, doubt := range l.Doubts {
		plan.Doubts = append(plan.Doubts, doubt.Planned())
	}
	for _, doubt := range l.Accepted {
		plan.Accepted = append(plan.Accepted, doubt.Planned())
	}
	return plan
}

func (e Entry) planned() resolver.Image {
	img := resolver.Image{Name: e.Name, Component: e.Component, Required: e.Required, Arch: e.Arch}
	img.Spellings, img.OnlyOn, img.From = e.Spellings, e.OnlyOn, e.From
	img.WholeIndex, img.Also, img.Kubernetes = e.WholeIndex, e.Also, e.Kubernetes
	for _, reason := range e.Reasons {
		img.Reasons = append(img.Reasons, resolver.Reason{Text: reason})
	}
	return img
}
