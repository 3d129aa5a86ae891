package report

import (
	"io"
	"path"
	"path/filepath"

	cdx "github.com/CycloneDX/cyclonedx-go"
	"github.com/package-url/packageurl-go"

	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/ref"
)

// writeCycloneDX lists one component for each image and platform. It holds no time, serial number or
// directory, so that equal bundles give equal documents.
func writeCycloneDX(w io.Writer, c contents) error {
	var components []cdx.Component
	for _, entry := range c.Images {
		for _, platform := range entry.Platforms {
			components = append(components, imageComponent(entry, platform))
		}
	}

	bom := cdx.NewBOM()
	bom.Components = &components
	bom.Metadata = &cdx.Metadata{Component: &cdx.Component{
		Type:        cdx.ComponentTypeFile,
		Name:        filepath.Base(c.Bundle),
		Description: "Images for " + c.Subject(),
	}}

	encoder := cdx.NewBOMEncoder(w, cdx.BOMFileFormatJSON).SetPretty(true).SetEscapeHTML(false)
	return encoder.EncodeVersion(bom, cdx.SpecVersion1_6)
}

func imageComponent(entry lock.Entry, platform lock.Platform) cdx.Component {
	name := ref.Split(entry.Name)
	platformName := "linux/" + platform.Arch

	return cdx.Component{
		BOMRef:     entry.Name + " " + platformName,
		Type:       cdx.ComponentTypeContainer,
		Name:       name.Repo,
		Version:    name.Tag,
		PackageURL: packageURL(name, platform),
		Hashes:     &[]cdx.Hash{{Algorithm: cdx.HashAlgoSHA256, Value: platform.Manifest.Hex}},
		Properties: &[]cdx.Property{
			{Name: "imgprep:platform", Value: platformName},
			{Name: "imgprep:digest", Value: entry.Digest.String()},
			{Name: "imgprep:image-id", Value: platform.Config.String()},
			{Name: "imgprep:need", Value: lock.Need(entry.Required)},
		},
	}
}

// packageURL names one platform of an image by its manifest's digest.
func packageURL(name ref.Name, platform lock.Platform) string {
	qualifiers := map[string]string{"arch": platform.Arch, "repository_url": name.Repo}
	if name.Tag != "" {
		qualifiers["tag"] = name.Tag
	}

	purl := packageurl.PackageURL{
		Type:       packageurl.TypeOCI,
		Name:       path.Base(name.Repo),
		Version:    platform.Manifest.String(),
		Qualifiers: packageurl.QualifiersFromMap(qualifiers),
	}
	return purl.String()
}
