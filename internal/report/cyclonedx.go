package report

import (
	"io"
	"net/url"
	"path"
	"strings"

	cdx "github.com/CycloneDX/cyclonedx-go"

	"github.com/imgprep/imgprep/internal/bundle"
	"github.com/imgprep/imgprep/internal/lock"
)

// writeCycloneDX lists one component for each image and platform. It holds no time or serial
// number, so that equal bundles give equal documents.
func writeCycloneDX(w io.Writer, b *bundle.Bundle) error {
	var components []cdx.Component
	for _, img := range b.Images {
		for _, platform := range img.Platforms {
			qualifiers := url.Values{"arch": {platform.Arch}, "repository_url": {img.Ref.Repo}}
			if img.Ref.Tag != "" {
				qualifiers.Set("tag", img.Ref.Tag)
			}
			components = append(components, cdx.Component{
				BOMRef: img.Name + " linux/" + platform.Arch, Type: cdx.ComponentTypeContainer, Name: img.Ref.Repo, Version: img.Ref.Tag,
				PackageURL: "pkg:oci/" + path.Base(img.Ref.Repo) + "@" + url.QueryEscape(platform.Manifest.String()) + "?" + qualifiers.Encode(),
				Hashes:     &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: platform.Manifest.Hex}},
				Properties: &[]cdx.Property{
					{Name: "imgprep:platform", Value: "linux/" + platform.Arch}, {Name: "imgprep:digest", Value: img.Digest.String()},
					{Name: "imgprep:image-id", Value: platform.Config.String()}, {Name: "imgprep:need", Value: lock.Need(img.Required)},
				},
			})
		}
	}
	bom := cdx.NewBOM()
	bom.Components = &components
	bom.Metadata = &cdx.Metadata{Component: &cdx.Component{
		Type: cdx.ComponentTypeFile, Name: b.Name(), Description: "Images for Kubernetes " + strings.Join(b.Lock.Kubernetes, ", "),
	}}
	return cdx.NewBOMEncoder(w, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false).EncodeVersion(bom, cdx.SpecVersion1_6)
}
