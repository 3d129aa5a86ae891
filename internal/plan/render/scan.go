package render

import (
	"errors"
	"slices"

	"github.com/imgprep/imgprep/internal/plan/addon"
	"github.com/imgprep/imgprep/internal/sys/input"
	"github.com/imgprep/imgprep/internal/sys/yamldoc"
)

// This file reads what was rendered.

// AddTo reads all that the chart gives.
func (c *Chart) AddTo(scan *addon.Scan) error {
	before := len(scan.Uses)
	if err := errors.Join(read(scan, c.Install), readOptional(scan, c.Upgrade)); err != nil {
		return err
	}
	for _, listed := range c.listings {
		listed.addTo(scan, scan.Uses[before:])
	}

	// Of the objects that another cluster would get, only the images count, and none of the doubts.
	other := addon.Scan{DoubtsBadObjects: scan.DoubtsBadObjects}
	err := read(&other, c.WithAPIs)
	scan.Cover = append(scan.Cover, other.Uses...)
	if c.UpgradeErr != nil {
		scan.AddDoubtAbout("Chart/"+c.Name, yamldoc.Pos{},
			"`helm template --is-upgrade` fails for the chart "+c.Name+", or it fails with the custom APIs that it "+
				"asks about, so not all of its pods are known",
			"set the values that it asks for, such as passwords, under charts in imgprep.yaml")
	}
	return err
}

// AddTo reads all that the kustomization gives.
func (b *Build) AddTo(scan *addon.Scan) error {
	return errors.Join(read(scan, b.Files), readOptional(scan, b.Optional))
}

// readOptional reads objects that may never be applied.
func readOptional(into *addon.Scan, files []input.File) error {
	optional := addon.Scan{DoubtsBadObjects: into.DoubtsBadObjects}
	err := read(&optional, files)
	optional.Uses, optional.Cover = nil, slices.Concat(optional.Uses, optional.Cover)
	into.Merge(optional)
	return err
}

func read(into *addon.Scan, files []input.File) error {
	for _, file := range files {
		if err := into.Read(file.Name, file.Data); err != nil {
			return err
		}
	}
	return nil
}
