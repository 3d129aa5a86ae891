package node

import (
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/imgprep/imgprep/internal/image/ref"
	"github.com/imgprep/imgprep/internal/sys/set"
)

// StoredImage is an image on a node.
type StoredImage struct {
	// ID is hex, and may be cut short. Tools differ on whether it is the digest of the config, the
	// manifest or the index.
	ID    string
	Names []string // in full form; by tag or by digest
	Arch  string
	Pin   Pin
	// DiffIDs are its layers, bottom first, if a live runtime has proved them.
	DiffIDs []v1.Hash
	// Incomplete: the runtime has the name, but not the content that a container could start from.
	Incomplete bool
	// Damage may say what an Incomplete image has lost, and Repair what to do if a load cannot restore that.
	Damage, Repair string
	// Fault follows the name of an Incomplete image in a sentence, if "has lost its layers" is not the cause.
	Fault string
	// MoreNames: the source may have left out some of its names.
	MoreNames bool
	// HiddenDigestsIn has the repositories in which it may have names by digest that the source does not print.
	HiddenDigestsIn []string
	// IndexArches are all that its index offers, where the source does not say which of them the node holds.
	IndexArches []string
}

// DamagedLayer is the Fault of an image whose unpacked files are not those of its layers.
const DamagedLayer = "has a damaged layer"

// AddName adds a name as a runtime spells it, and ignores IDs and placeholders such as <none>.
// A name with both a tag and a digest counts as two.
func (img *StoredImage) AddName(s string) {
	name, err := ref.Parse(s)
	if err != nil || ID(s) != "" {
		return
	}

	if name.Tag != "" && name.Digest != "" {
		img.AddName(name.Repo + ":" + name.Tag)
	}
	img.Names = set.Add(img.Names, name.Key())
}

// Pin is whether an image is safe from the kubelet's garbage collection.
type Pin int

// A listing often does not say.
const (
	PinUnknown Pin = iota
	Pinned
	Unpinned
)

// KnownPin is the Pin of a source that does say.
func KnownPin(pinned bool) Pin {
	if pinned {
		return Pinned
	}
	return Unpinned
}

// The lengths of an ID, in hex digits.
const (
	// FullIDLength is that of a whole SHA-256.
	FullIDLength = 64
	// A bare ID must be longer than one after "sha256:", so that fewer words and numbers pass for one.
	minPrefixedIDLength = 6
	minBareIDLength     = 7
)

// ID returns the hex of an image ID or a digest, or "" if s is neither. Tables cut IDs short, some
// with an ellipsis.
func ID(s string) string {
	s = strings.ToLower(strings.TrimRight(s, ".…"))
	digits, prefixed := strings.CutPrefix(s, "sha256:")

	minLength := minBareIDLength
	if prefixed {
		minLength = minPrefixedIDLength
	}

	if len(digits) < minLength || len(digits) > FullIDLength || !isHex(digits) {
		return ""
	}
	return digits
}

func isHex(s string) bool { return strings.Trim(s, "0123456789abcdef") == "" }

// SameID compares two IDs, either of which may be cut short.
func SameID(a, b string) bool {
	if a == "" || b == "" {
		return false
	}
	return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
}
