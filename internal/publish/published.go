package publish

import (
	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/image/registry/push"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// Published is where images can be pulled, and the settings that make nodes do so.
type Published struct {
	Registry  string           `json:"registry" yaml:"registry"`
	Images    []PublishedImage `json:"images" yaml:"images"`
	Artifacts []PublishedImage `json:"artifacts,omitempty" yaml:"artifacts,omitempty"`
	Blobs     *push.Counts     `json:"blobs,omitempty" yaml:"blobs,omitempty"`
	Settings  []Setting        `json:"settings" yaml:"settings"`

	// Files are those that --settings has written. Settings then has only what they cannot hold.
	Files []string `json:"files,omitempty" yaml:"files,omitempty"`

	// These are set by a push.
	Repositories []string      `json:"repositories,omitempty" yaml:"repositories,omitempty"`
	Sources      []MovedSource `json:"sources,omitempty" yaml:"sources,omitempty"`
	DryRun       bool          `json:"dryRun,omitempty" yaml:"dryRun,omitempty"`
	Renames      []Rename      `json:"-" yaml:"-"`
}

// PublishedImage is one image or artifact, with the name that it has in that registry.
type PublishedImage struct {
	Name   string `json:"name" yaml:"name"`
	As     string `json:"as" yaml:"as"`
	Digest string `json:"digest" yaml:"digest"`
	// Signatures sums up those of upstream, if the bundle carries them.
	Signatures string `json:"signatures,omitempty" yaml:"signatures,omitempty"`
}

func (p *Published) add(entry lock.Entry, published PublishedImage) {
	if entry.IsArtifact() {
		p.Artifacts = set.Add(p.Artifacts, published)
	} else {
		p.Images = set.Add(p.Images, published)
	}
}

// WriteFiles writes the nodes' files below a directory, in place of the settings that they hold.
func (p *Published) WriteFiles(files NodeFiles, dir, imageRepository string) (err error) {
	p.Files, err = files.Write(dir)
	p.Settings = files.Remaining(imageRepository)
	return err
}

// Served describes the bundles' images as `serve` offers them at an address.
func Served(bundles *bundle.Set, scheme, address string) Published {
	var members []lock.Member
	for _, offer := range Offers(bundles) {
		members = append(members, offer.Member)
	}

	mirror := Published{
		Registry: scheme + "://" + address,
		Images:   []PublishedImage{},
		Settings: []Setting{},
	}
	if images := lock.ImagesOf(members); len(images) > 0 {
		mirror.Settings = MirrorSettings(images, scheme, address)
	}
	for _, member := range members {
		served := member.Ref
		served.Repo = address + "/" + HostPath(member.Ref.Host()) + "/" + member.Ref.Path()
		mirror.add(member.Entry, PublishedImage{
			Name:       member.Name,
			As:         served.String(),
			Digest:     member.Digest.String(),
			Signatures: member.SignatureSummary(),
		})
	}
	return mirror
}

func describePush(placed []Placed, to Destination, access Access) *Published {
	result := &Published{
		Registry:     to.Repository,
		Repositories: Repositories(placed),
		Images:       []PublishedImage{},
		Settings:     []Setting{},
	}
	if images := imagesOf(placed); len(images) > 0 {
		result.Settings, result.Renames = PushedSettings(images, to, access), Renames(images)
	}
	for _, img := range placed {
		result.add(img.Entry, PublishedImage{
			Name:       img.Name,
			As:         img.To.String(),
			Digest:     img.PushedDigest(),
			Signatures: img.SignatureSummary(),
		})
	}
	return result
}
