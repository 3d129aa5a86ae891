// Package listing reads a node's state from saved output, as people paste it: tables and JSON from
// docker, podman, crictl, ctr and nerdctl, lists of names, and kubectl's JSON or YAML.
//
// A file is read as blocks, each the output of one command. The three rules in rules.go say what they prove.
package listing

import (
	"archive/tar"
	"bytes"

	"github.com/imgprep/imgprep/internal/node"
	"github.com/imgprep/imgprep/internal/node/cluster"
	"github.com/imgprep/imgprep/internal/sys/hint"
)

// Reader gathers files. kubectl's objects name their own nodes, and all else describes one node, the
// host. The zero Reader is ready for use.
type Reader struct {
	// Runtimes are those that the user states for the nodes, each as NAME or NAME@VERSION. The host has one of them.
	Runtimes []string
	// Planned are the names of the images on which the host's lists must agree.
	Planned []string

	cluster cluster.Nodes
	// blocks are those that say something of the host, in the order of reading.
	blocks []*block
	notes  []string
}

// Read takes in one file. It refuses one that shows no node.
func (r *Reader) Read(file string, data []byte) error {
	// The JSON inside an archive of images would be read as a node's.
	if _, err := tar.NewReader(bytes.NewReader(data)).Next(); err == nil {
		return hint.Errorf("%s is a tar archive, and not the saved output of a node", file).
			Hint("a bundle goes after --bundle; from any other archive, extract the saved output first")
	}

	p := parser{file: file, cluster: &r.cluster}
	if err := p.parse(data); err != nil {
		return err
	}

	showsNode, notes := p.hasObjects, p.notes
	for _, b := range p.blocks {
		if err := b.checkCommand(); err != nil {
			return err
		}
		if why := b.whyPassedOver(r.Runtimes); why != "" {
			notes = append(notes, passedOver(file, b.lines, why))
			continue
		}

		// An empty table of containers is a sound answer, and yet describes no node.
		showsNode = true
		if b.form != noImages || b.hasContainers {
			r.blocks = append(r.blocks, b)
		}
	}
	if !showsNode {
		return showsNoNodeError(file, notes)
	}

	r.notes = append(r.notes, append(notes, p.skippedNotes()...)...)
	return nil
}

func showsNoNodeError(file string, notes []string) error {
	err := hint.Errorf("%s contains no image or container that imgprep can read", file)
	for _, note := range notes[:min(len(notes), mostNoted)] {
		err = err.Hint("%s", note)
	}
	return err.Hint("save the output of `crictl images -o json`, `ctr -n k8s.io images ls`, `docker images` " +
		"or `kubectl get nodes,pods -A -o json`")
}

// States returns the nodes that the files describe, and notes on what was passed over. It fails if the host's
// lists disagree on a planned image.
func (r *Reader) States() (states []*node.State, notes []string, err error) {
	states, notes = r.cluster.States()
	notes = append(notes, r.notes...)
	if len(r.blocks) == 0 {
		return states, notes, nil
	}

	if err := checkAgreement(r.blocks, r.Planned); err != nil {
		return nil, notes, err
	}
	for _, b := range r.blocks {
		if b.isOfUnknownStore() {
			notes = append(notes, b.place()+": assumed to be the node's image list, since the command that printed "+
				"it is not shown")
		}
	}
	return append(states, hostOf(r.blocks)), notes, nil
}
