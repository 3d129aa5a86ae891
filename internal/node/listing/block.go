package listing

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/imgprep/imgprep/internal/node"
)

const saveClusterJSON = "for nodes and pods, save `kubectl get nodes,pods -A -o json`"

// Why a block is passed over.
const (
	isPlan      = "it lists the images that a node needs, not those that it has"
	isElsewhere = "it describes a plan, a bundle or a registry, and not what a node has"
	isUnread    = "it is no list of a node's images or containers; " + saveClusterJSON
	isNameless  = "it has IDs and no names; save `crictl images -o json`"
	isUnlabeled = "no row has CRI's label, so it is not of the namespace k8s.io; save `ctr -n k8s.io images ls`"
	isMixed     = "its command line may also list another namespace than k8s.io; save each command on a line of its own"
	isUnsourced = "nothing says which command printed these names, and the node's own list is given too"
)

// lines is a range of a file's lines.
type lines struct{ first, last int }

func (l lines) String() string {
	if l.first == l.last {
		return strconv.Itoa(l.first)
	}
	return fmt.Sprintf("%d-%d", l.first, l.last)
}

// form is how a block gives its images. One command prints one form, so a change of form starts a new block.
type form int

const (
	noImages form = iota
	asTable
	asRecords // JSON or YAML
	asNames
	asPulled // kubeadm's word that it has pulled an image
)

// block is the output of one command.
type block struct {
	file    string
	lines   lines
	command command
	table   table
	form    form
	// mix is that of its command line.
	mix mix

	images     []node.StoredImage
	containers []node.Container
	// hasContainers is true even if none of them runs.
	hasContainers bool

	// cutAt is the line that stands for rows that were left out, or 0.
	cutAt int
	// These go by the output, since the command may not have been saved.
	fromCrictl, fromDocker, fromImgprep bool
	hasCRILabel                         bool
}

func (b *block) isEmpty() bool { return b.lines.first == 0 }

// cover makes the block reach over some more lines.
func (b *block) cover(more lines) {
	if b.isEmpty() {
		b.lines.first = more.first
	}
	b.lines.last = more.last
}

// whyNoEvidence says why the block shows nothing of a node, or returns "".
func (b *block) whyNoEvidence() string {
	hasName := func(img node.StoredImage) bool { return len(img.Names) > 0 }

	switch {
	case b.form == asPulled:
		return ""
	case b.command.subject == plannedImages || b.form == asNames && b.command.runsPlan:
		return isPlan
	case b.fromImgprep && b.isUnsourced():
		return isElsewhere
	case b.command.subject == otherSubject || b.table.kind == otherTable:
		return isUnread
	case b.command.subject == usedImages && b.form != noImages:
		return isUnread
	case b.form == asNames && !slices.ContainsFunc(b.images, hasName):
		return isNameless
	case b.mayHideKubeletsList():
		return isMixed
	default:
		return b.whyOtherNamespace()
	}
}

// whyOtherNamespace says what shows that the block is not of CRI's namespace, or returns "".
func (b *block) whyOtherNamespace() string {
	const consequence = ", and the kubelet sees only the namespace k8s.io"
	tool, namespace := b.command.tool, b.command.namespace

	switch {
	case !b.command.hasNamespaces() && b.table.has("LABELS") && len(b.images) > 0 && !b.hasCRILabel:
		return isUnlabeled
	case !b.command.hasNamespaces() || namespace == criNamespace:
		return ""
	case namespace != "":
		return tool + " was run in the namespace " + namespace + consequence
	case b.hasCRILabel: // An alias or a variable has set the namespace.
		return ""
	default:
		return tool + " was run without -n k8s.io" + consequence
	}
}

// mayHideKubeletsList reports whether the block may hold the kubelet's rows and another namespace's. A block that
// shows damage is spared, since a node would look sound without it.
func (b *block) mayHideKubeletsList() bool {
	if !b.mix.listsOther || b.form == noImages || b.fromCrictl {
		return false
	}

	if b.whyOtherNamespace() != "" { // That goes by the line's first command.
		return b.mix.mayListCRI
	}
	return !slices.ContainsFunc(b.images, func(img node.StoredImage) bool { return img.Incomplete })
}

// isUnsourced reports whether the block is bare names that anything may have printed, kubeadm's plan included.
func (b *block) isUnsourced() bool { return b.form == asNames && b.command.subject != storedImages }

// isRuntimesList reports whether a runtime's tool printed the block as its list of images, whole or not.
func (b *block) isRuntimesList() bool {
	return b.form != noImages && b.form != asPulled && !b.isUnsourced()
}

// isWhole reports whether an image that the block lacks is not on the node.
func (b *block) isWhole() bool { return b.form != noImages && b.whyPartial() == "" }

// whyPartial says why the node may have images that a block of images lacks, or returns "".
func (b *block) whyPartial() string {
	switch {
	case b.form == asPulled:
		return b.file + " shows only the images that kubeadm pulled"
	case b.command.filtered:
		return "the command in " + b.file + " filters its output"
	case b.cutAt > 0:
		return fmt.Sprintf("%s leaves out rows at line %d", b.file, b.cutAt)
	default:
		return ""
	}
}

func passedOver(file string, at lines, why string) string {
	return fmt.Sprintf("%s:%s: passed over: %s", file, at, why)
}
