package listing

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/node"
)

const saveClusterJSON = "for nodes and pods, save `kubectl get nodes,pods -A -o json`"

// Why a block is passed over.
const (
	isPlan      = "it lists the images that a node needs, not those that it has"
	isElsewhere = "it describes an image list, a bundle or a registry, and not what a node has"
	isUnread    = "it is not a list of a node's images or containers; " + saveClusterJSON
	isNameless  = "it has IDs and no names; save `crictl images -o json`"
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
	asPulled // the "Pulled" lines of `kubeadm config images pull`
)

// block is the output of one command.
type block struct {
	file    string
	lines   lines
	command command
	table   table
	form    form
	// tool is the command's, or else crictl or ctr if the output has that tool's shape.
	tool string

	images     []node.StoredImage
	containers []node.Container
	// hasContainers is true even if none of them runs.
	hasContainers bool

	// cutAt is a line with a cut name, or one that stands for rows that were left out. It is 0 if there is none.
	cutAt int
	// ctrNames has, by digest, the names in ctr's table as containerd stores them.
	ctrNames    map[string][]string
	hasCRILabel bool
	// fromImgprep: a line in it is one that imgprep prints, or one of its project file.
	fromImgprep bool
}

func (b *block) isEmpty() bool { return b.lines.first == 0 }

func (b *block) place() string { return b.file + ":" + b.lines.String() }

// whyPassedOver says why the block shows nothing of the node, or returns "".
func (b *block) whyPassedOver(statedRuntimes []string) string {
	hasName := func(img node.StoredImage) bool { return len(img.Names) > 0 }

	switch subject := b.command.subject; {
	case b.form == asPulled:
		return ""
	case subject == plannedImages:
		return isPlan
	case subject == unknownSubject && b.form == asNames && b.fromImgprep:
		return isElsewhere
	case subject == otherSubject || b.table.kind == otherTable || subject == usedImages && b.form != noImages:
		return isUnread
	case b.form == asNames && len(b.images) > 0 && !slices.ContainsFunc(b.images, hasName):
		return isNameless
	default:
		return b.whyOtherStore(statedRuntimes)
	}
}

func passedOver(file string, at lines, why string) string {
	return fmt.Sprintf("%s:%s: skipped: %s", file, at, why)
}

// find returns the first row that has a name.
func (b *block) find(name string) (node.StoredImage, bool) {
	return (&node.State{Images: b.images}).FindListed(name)
}

// mayHide reports whether a name is by digest, and a row that does not print its digests may have it.
func (b *block) mayHide(key string) bool {
	name := ref.Split(key)
	return name.Digest != "" && slices.ContainsFunc(b.images, func(img node.StoredImage) bool {
		return slices.Contains(img.HiddenDigestsIn, name.Repo)
	})
}
