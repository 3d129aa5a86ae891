package bundle

import (
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/lock"
	"github.com/imgprep/imgprep/internal/sys/hint"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// This file leaves to some nodes what their receipts prove that they hold.

// holdings is one receipt.
type holdings struct {
	arch string
	// chains has the chain ID of each layer. Every runtime reuses a layer that lies on the same layers below, also
	// where it has discarded the download.
	chains map[v1.Hash]bool
	ids    map[string]bool
}

func holdingsOf(receipt *lock.Lock) holdings {
	h := holdings{arch: receipt.Arch[0], chains: map[v1.Hash]bool{}, ids: map[string]bool{}}
	for _, held := range receipt.Receipt.Held {
		h.ids[held.ID] = true
		for _, chain := range oci.ChainIDs(held.Layers) {
			h.chains[chain] = true
		}
	}
	return h
}

// layersOf returns how many of a variant's layers the node has, from the bottom.
func (h holdings) layersOf(variant oci.Variant) int {
	if h.ids[variant.Config.Digest.Hex] || h.ids[variant.Manifest.Digest.Hex] {
		return len(variant.Layers)
	}
	chains := oci.ChainIDs(variant.DiffIDs)
	if first := slices.IndexFunc(chains, func(chain v1.Hash) bool { return !h.chains[chain] }); first >= 0 {
		return first
	}
	return len(chains)
}

// commonLayers is 0 for an architecture of which there is no receipt.
func commonLayers(nodes []holdings, variant oci.Variant) int {
	var counts []int
	for _, h := range nodes {
		if h.arch == variant.Arch {
			counts = append(counts, h.layersOf(variant))
		}
	}
	if len(counts) == 0 {
		return 0
	}
	return slices.Min(counts)
}

// LeaveToNodes makes the bundle a delta that has each layer which any of the nodes lacks. It returns the size of the
// whole. No node is proved to hold a file, an artifact or a signature, so those all stay.
func (p *Packing) LeaveToNodes(receipts []*lock.Lock) (wholeSize int64, err error) {
	if wholeSize, err = p.LeaveToBase(receipts[0], nil); err != nil {
		return 0, err
	}

	var nodes []holdings
	p.Lock.Base = nil
	for _, receipt := range receipts {
		if !slices.Contains(p.Lock.Arch, receipt.Arch[0]) {
			return 0, hint.Errorf("the node %s is %s, and the bundle is for %s", receipt.Receipt.Node, receipt.Arch[0],
				strings.Join(p.Lock.Arch, " and ")).Hint("add its architecture to --arch, or leave out its receipt")
		}
		nodes = append(nodes, holdingsOf(receipt))
		p.Lock.Base = set.Add(p.Lock.Base, receipt.Receipt.Bundles...)
		p.Lock.BaseNodes = set.Sorted(p.Lock.BaseNodes, []string{receipt.Receipt.Node})
	}

	p.Omit = KeysOf(p.Members, nil)
	for _, member := range p.Members {
		for _, layer := range neededLayers(nodes, member) {
			delete(p.Omit, LayerEntry(member, layer).Key())
		}
	}
	return wholeSize, nil
}

// neededLayers has the other platforms of a whole index only beside a layer for a node.
func neededLayers(nodes []holdings, member lock.Member) (needed []v1.Descriptor) {
	for _, variant := range member.Variants {
		needed = append(needed, variant.Layers[min(commonLayers(nodes, variant), len(variant.Layers)):]...)
	}
	if len(needed) > 0 || member.IsArtifact() {
		own := oci.Layers(variantGraphs(member)...)
		needed = append(needed, slices.DeleteFunc(oci.Layers(wholeGraph(member)...), func(layer v1.Descriptor) bool {
			return slices.ContainsFunc(own, func(other v1.Descriptor) bool { return other.Digest == layer.Digest })
		})...)
	}
	return append(needed, oci.Layers(attachmentGraphs(member)...)...)
}
