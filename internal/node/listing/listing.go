// Package listing reads a node's state from saved output, as people paste it: tables and JSON from
// docker, podman, crictl, ctr and nerdctl, lists of names, and kubectl's JSON or YAML.
package listing

import (
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/cluster"
)

// Reader gathers files. kubectl's objects name their own nodes, and all else describes one node, the
// host. The zero Reader is ready for use.
type Reader struct {
	cluster cluster.Nodes
	notes   []string

	host      node.State
	hostFiles []string       // those that say something of the host
	imageByID map[string]int // positions in host.Images
}

// Read takes in one file.
func (r *Reader) Read(file string, data []byte) error {
	p := parser{into: r, file: file}
	return p.parse(data)
}

// States returns the nodes that the files describe, and notes on what was skipped.
func (r *Reader) States() (states []*node.State, notes []string) {
	states, notes = r.cluster.States()
	notes = append(notes, r.notes...)
	if len(r.hostFiles) == 0 {
		return states, notes
	}

	host := r.host
	host.Name = strings.Join(r.hostFiles, ", ")
	if len(host.Images) == 0 {
		host.Partial = "only containers are listed, and no images"
	}
	return append(states, &host), notes
}

func (r *Reader) addHostFile(file string) {
	if !slices.Contains(r.hostFiles, file) {
		r.hostFiles = append(r.hostFiles, file)
	}
}

// addImage joins the rows of one image, since a table has a row for each of its names.
func (r *Reader) addImage(img node.StoredImage) {
	if i, seen := r.imageByID[img.ID]; seen && img.ID != "" {
		mergeImage(&r.host.Images[i], img)
		return
	}

	if r.imageByID == nil {
		r.imageByID = map[string]int{}
	}
	r.imageByID[img.ID] = len(r.host.Images)
	r.host.Images = append(r.host.Images, img)
}

func mergeImage(img *node.StoredImage, row node.StoredImage) {
	img.Names = append(img.Names, row.Names...)

	// nerdctl has a row for each platform of an index.
	if img.Arch != row.Arch {
		img.Arch = ""
	}

	// One pinned name keeps the whole image.
	if img.Pin != node.Pinned && row.Pin != node.PinUnknown {
		img.Pin = row.Pin
	}
}
