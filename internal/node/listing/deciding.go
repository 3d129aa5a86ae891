package listing

import "slices"

// store is whose images a block lists. The later in this order, the less likely it is that the kubelet uses it.
type store int

const (
	kubeletsStore store = iota
	podmansStore
	dockersStore
)

func (b *block) store() store {
	switch {
	case b.fromCrictl || b.command.hasNamespaces():
		return kubeletsStore
	case b.command.tool == toolPodman:
		return podmansStore
	case b.command.tool == toolDocker || b.fromDocker:
		return dockersStore
	default: // Nothing shows that it is of another.
		return kubeletsStore
	}
}

// decidingList returns the position of the whole list that is closest to what the kubelet sees now, or -1.
func decidingList(blocks []*block) int {
	if at := lastWhole(blocks, (*block).isKubeletsList); at >= 0 && blocks[at].fromCrictl {
		return at
	}

	for _, s := range []store{kubeletsStore, podmansStore, dockersStore} {
		if at := lastWhole(blocks, func(b *block) bool { return b.store() == s && b.mayDecide() }); at >= 0 {
			return at
		}
	}
	return -1
}

// lastWhole returns the position of the last whole list of some kind, or -1.
func lastWhole(blocks []*block, isOfKind func(*block) bool) int {
	for i, b := range slices.Backward(blocks) {
		if b.isWhole() && isOfKind(b) {
			return i
		}
	}
	return -1
}

// mayDecide reports whether a list has its header or, in a form that has none, a command that vouches for it. Other
// rows may be only a part of a list.
func (b *block) mayDecide() bool {
	isVouchedFor := b.form != asTable && b.command.subject == storedImages && b.command.isAsPrinted
	return b.fromCrictl || b.table.hasHeader() || isVouchedFor
}

// isKubeletsList reports whether the block is surely of the kubelet's store, and as its tool printed it. An empty
// table of ctr or nerdctl is not: a node with CRI-O may have an idle containerd too.
func (b *block) isKubeletsList() bool {
	isOfCRI := b.command.hasNamespaces() && (b.command.namespace == criNamespace || b.hasCRILabel)
	return b.fromCrictl || isOfCRI && b.command.isAsPrinted && b.mayDecide() && len(b.images) > 0
}
