package publish

import (
	"cmp"
	"slices"

	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
)

// This file gives each name of several bundles the one content that a registry can have under it.

// Offer is an image or an artifact as one bundle asks for it, with the platforms that all of them have of it.
type Offer struct {
	lock.Member
	// Kubeadm has that bundle's versions.
	Kubeadm []string
}

// Offers has a name once for each bundle that has it, always with the same content. Later releases come last.
func Offers(bundles *bundle.Set) []Offer {
	contents := map[string]lock.Member{}
	for name, members := range byName(bundles.Members()) {
		merged, _ := bundles.Lock.Find(name)
		contents[name] = join(members, merged)
	}

	release := func(b *bundle.Bundle) (latest int) {
		for _, version := range b.Lock.Kubernetes {
			latest = max(latest, slices.Index(bundles.Lock.Kubernetes, version))
		}
		return latest
	}
	byRelease := func(a, b *bundle.Bundle) int { return cmp.Compare(release(a), release(b)) }

	var offers []Offer
	for _, b := range slices.SortedStableFunc(slices.Values(bundles.Bundles), byRelease) {
		for _, own := range b.Members {
			if bundles.IsMoved(b, own.Name) {
				continue
			}
			offer := Offer{Member: contents[own.Name], Kubeadm: b.Lock.Kubeadm}
			offer.Component, offer.Also, offer.Required = own.Component, own.Also, own.Required
			offer.Spellings = own.Spellings
			offers = append(offers, offer)
		}
	}
	return offers
}

func byName(members []lock.Member) map[string][]lock.Member {
	named := map[string][]lock.Member{}
	for _, member := range members {
		named[member.Name] = append(named[member.Name], member)
	}
	return named
}

// join returns an image with each platform of the merged entry. It keeps an index of upstream's if one lists them all.
func join(members []lock.Member, merged lock.Entry) lock.Member {
	if len(members) == 1 {
		return members[0]
	}

	best := slices.MaxFunc(members, func(a, b lock.Member) int {
		return slices.Compare(fitness(a, members, merged), fitness(b, members, merged))
	})
	img := best.Image
	img.Variants = variantsOf(members, merged)
	if !listsAll(best, members, merged) {
		img.Top = oci.Document{}
		img.Top.MediaType = types.OCIImageIndex
		img.Top, img.WholeGraph = img.IndexOfVariants(), nil
	}
	img.Attachments = attachmentsOf(img, append([]lock.Member{best}, members...))

	entry := best.Entry
	entry.Platforms, entry.Packed, entry.NestedIndexes = nil, "", nil
	entry.Signatures = lock.SignaturesOf(img.Attachments)
	return lock.NewMember(entry, img)
}

// fitness is greater for a member whose index suits the name better.
func fitness(member lock.Member, members []lock.Member, merged lock.Entry) []int {
	ranks := make([]int, 3)
	for i, isSo := range []bool{listsAll(member, members, merged), member.WholeIndex, member.Digest == merged.Digest} {
		if isSo {
			ranks[i] = 1
		}
	}
	return ranks
}

// listsAll reports whether a member's index leads to each of the merged entry's manifests.
func listsAll(member lock.Member, members []lock.Member, merged lock.Entry) bool {
	return !slices.ContainsFunc(merged.Platforms, func(platform lock.Platform) bool {
		hasItBelowThatIndex := func(other lock.Member) bool {
			return other.Digest == member.Digest && slices.Contains(other.Platforms, platform)
		}
		isListed := member.Top.LeadsTo(platform.Arch, platform.Manifest)
		return !isListed && !slices.ContainsFunc(members, hasItBelowThatIndex)
	})
}

func variantsOf(members []lock.Member, merged lock.Entry) (variants []oci.Variant) {
	for _, platform := range merged.Platforms {
		hasIt := func(member lock.Member) bool { return slices.Contains(member.Platforms, platform) }
		variant, _ := members[slices.IndexFunc(members, hasIt)].Variant(platform.Arch)
		variants = append(variants, variant)
	}
	slices.SortFunc(variants, func(a, b oci.Variant) int { return cmp.Compare(a.Arch, b.Arch) })
	return variants
}

// attachmentsOf takes those of each of an image's subjects from the first member that has any.
func attachmentsOf(img oci.Image, members []lock.Member) (attachments []oci.Attachment) {
	for _, subject := range img.Subjects() {
		for _, member := range members {
			isOthers := func(attached oci.Attachment) bool { return attached.Subject != subject }
			if own := slices.DeleteFunc(slices.Clone(member.Attachments), isOthers); len(own) > 0 {
				attachments = append(attachments, own...)
				break
			}
		}
	}
	return attachments
}
