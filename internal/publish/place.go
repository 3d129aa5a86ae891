// Package publish says under which names a registry holds a bundle's images, and writes the settings
// and the DaemonSet that make nodes pull them from there.
package publish

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/chart"
	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/kube/release"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
	"github.com/imgprep/imgprep/resolver"
)

// Placed is an image with its name in another registry.
type Placed struct {
	lock.Member
	To ref.Name
	// TagsManifest: the tag is to point at the one packed manifest, which upstream signed, and not at an index of it.
	TagsManifest bool
}

// Place names every image at a destination. Different images that would share a name are an error. kubeadm has the
// versions that will ask for them.
func Place(kubeadm []string, images []lock.Member, to Destination) ([]Placed, error) {
	var offers []Offer
	for _, img := range images {
		offers = append(offers, Offer{Member: img, Kubeadm: kubeadm})
	}
	return placeOffers(offers, to)
}

func placeOffers(offers []Offer, to Destination) ([]Placed, error) {
	var placed []Placed
	for _, img := range offers {
		for _, repository := range to.repositoriesOf(img.Kubeadm, img.Entry) {
			next := Placed{Member: img.Member, To: newName(img.Entry, repository)}
			for i, other := range placed {
				switch { // A pod that names a digest does not use the tag.
				case !next.collidesWith(other):
				case next.To.Digest != "":
					next.To.Tag = ""
				case other.To.Digest != "":
					placed[i].To.Tag = ""
				default:
					return nil, collisionError(other, next)
				}
			}
			placed = append(placed, next)
		}
	}

	tagSignedManifests(placed)
	return placed, nil
}

// placeEntries is Place for a caller that has no manifests.
func placeEntries(kubeadm []string, entries []lock.Entry, to Destination) ([]Placed, error) {
	var members []lock.Member
	for _, entry := range entries {
		members = append(members, lock.Member{Entry: entry, Image: oci.Image{Ref: ref.Split(entry.Name)}})
	}
	return Place(kubeadm, members, to)
}

// imagesOf leaves out the artifacts, which no node pulls.
func imagesOf(placed []Placed) []Placed {
	return slices.DeleteFunc(slices.Clone(placed), Placed.IsArtifact)
}

// Repositories returns those that the images need, in order, each once.
func Repositories(placed []Placed) []string {
	var repositories []string
	for _, img := range placed {
		repositories = append(repositories, img.To.Repo)
	}

	slices.Sort(repositories)
	return slices.Compact(repositories)
}

// newName keeps the tag. A digest becomes that of what was packed, since only that can be pushed.
func newName(entry lock.Entry, repository string) ref.Name {
	name := ref.Split(entry.Name)
	name.Repo = repository
	if name.Digest != "" {
		name.Digest = entry.PackedDigest()
	}
	return name
}

func (p Placed) collidesWith(other Placed) bool {
	sharesTag := p.To.Tag != "" && p.To.Tag == other.To.Tag && p.To.Repo == other.To.Repo
	return sharesTag && p.PackedDigest() != other.PackedDigest()
}

func collisionError(first, second Placed) error {
	return hint.Errorf("%s and %s are different images, and both would become %s:%s",
		first.Name, second.Name, second.To.Repo, second.To.Tag).
		Hint("give --keep-paths; or pack them in separate bundles, and push those to different paths").
		Hint("if one is an optional image, pack with --runtime NAME@VERSION to leave it out")
}

// Paths returns where an image goes below an imageRepository. kubeadm's images go where each kubeadm version will
// look, which on an upgrade path may be two places. An add-on keeps its path.
func Paths(kubeadm []string, entry lock.Entry) []string {
	name := ref.Split(entry.Name)
	if chart.HasNoHost(entry.Name) {
		return []string{name.Repo}
	}

	switch entry.Component {
	case resolver.Extra:
		return []string{name.Path()}
	case resolver.CoreDNS:
		return coreDNSPaths(kubeadm, name)
	default:
		return []string{path.Base(name.Repo)}
	}
}

func coreDNSPaths(kubeadmVersions []string, name ref.Name) []string {
	var paths []string
	for _, version := range kubeadmVersions {
		where := path.Base(name.Repo)
		if keepsCoreDNSPath(version) {
			where = "coredns/coredns"
		}

		if !slices.Contains(paths, where) {
			paths = append(paths, where)
		}
	}
	return paths
}

func keepsCoreDNSPath(kubeadmVersion string) bool {
	version, err := release.ParseVersion(kubeadmVersion)
	return err == nil && release.RulesFor(version).KeepCoreDNSPathOnMirror
}

// HostPath is a registry's host as a part of a repository's path, which cannot hold a colon.
func HostPath(host string) string {
	return strings.ToLower(strings.ReplaceAll(host, ":", "-"))
}

// digestLoss is empty unless a pod that names the image by its digest cannot pull it.
func (p Placed) digestLoss() string {
	if p.To.Digest == p.Ref.Digest {
		return ""
	}
	return fmt.Sprintf("the bundle has only some platforms of %s, so a pod must name it as %s, "+
		"which has just those; to keep its digest, pack with --image-arch '%s=all'", p.Name, p.To, p.Ref.Repo)
}

// Foresee returns what a push of a lock's bundle would warn of, or refuse. to is nil if the registry is not known.
func Foresee(l *lock.Lock, to *Destination) []string {
	placed, err := placeEntries(l.Kubeadm, l.Entries(), *cmp.Or(to, &Destination{Repository: "REGISTRY"}))
	if err != nil {
		return []string{"`imgprep push` will need --keep-paths or --registry-path: " + err.Error()}
	}

	var warnings []string
	isElsewhere := func(e lock.Entry) bool { return e.Component == resolver.Pause && !to.holds(e.Name) }
	if to != nil && !to.KeepsPaths && l.Request.NamesRepository() && slices.ContainsFunc(l.Images, isElsewhere) {
		warnings = append(warnings, "kubeadm will not ask for its images where `imgprep push` puts them; set "+
			"keep-paths, or set the imageRepository to "+to.ImageRepository()+" with from-upstream")
	}
	for _, img := range placed {
		if loss := img.digestLoss(); loss != "" {
			warnings = set.Add(warnings, "after `imgprep push`: "+loss)
		}
	}
	return warnings
}
