package lock

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/image/oci"
	"github.com/imgprep/imgprep/internal/sys/phrase"
)

// This file names a bundle.

// The names of bundles whose requests have none.
const (
	ClusterName = "cluster"
	AddOnsName  = "add-ons"
)

// idLength is in hex digits. An ID tells bundles apart; it is no proof, as a signature is.
const idLength = 12

// Identity tells a bundle from every other. Those of one name follow each other in time.
type Identity struct {
	Name string `json:"name" yaml:"name"`
	ID   string `json:"id" yaml:"id"`
}

func (i Identity) String() string { return i.Name + " " + i.ID }

// Name is that of the lock's bundle.
func (l *Lock) Name() string {
	if l.AddOnsOnly() {
		return cmp.Or(l.Request.Name, AddOnsName)
	}
	return cmp.Or(l.Request.Name, ClusterName)
}

// Identity is the same for a lock, for its bundle in any format, signed or not, and for each delta that stands for it.
// Deltas and nodes' records hold IDs, so what is hashed here must never change.
func (l *Lock) Identity() Identity {
	var lines []string
	for _, entry := range l.Entries() {
		lines = append(lines, fmt.Sprintf("%s %s %t", entry.Name, entry.Digest, entry.WholeIndex))
		for _, platform := range entry.Platforms {
			lines = append(lines, fmt.Sprintf("%s %s %s", entry.Name, platform.Arch, platform.Manifest))
		}
		for _, signature := range entry.Signatures {
			lines = append(lines, fmt.Sprintf("%s signature %s", entry.Name, signature.Digest))
		}
	}
	for _, file := range l.Files {
		if !file.IsPacker { // A project's lock lacks it.
			lines = append(lines, fmt.Sprintf("%s %s %t", file.Name(), file.Digest, file.Executable))
		}
	}
	for _, extra := range l.Extra {
		lines = append(lines, fmt.Sprintf("%s %s", extra.Name(), extra.Digest))
	}

	slices.Sort(lines)
	return Identity{Name: l.Name(), ID: oci.Sum([]byte(strings.Join(lines, "\n"))).Hex[:idLength]}
}

// DescribeBase says what a delta builds on, to stand in a sentence.
func (l *Lock) DescribeBase() string {
	var names []string
	for _, base := range l.Base {
		names = append(names, base.String())
	}

	switch {
	case len(l.BaseNodes) > 0:
		const nodesShown = 3
		held := "what " + phrase.Some(l.BaseNodes, nodesShown) + " held"
		return strings.TrimSuffix(held+" ("+strings.Join(names, ", ")+")", " ()")
	case len(names) > 0:
		return fmt.Sprintf("the bundle %s, for %s", names[0], strings.Join(l.Since, ", "))
	default:
		return "a bundle for " + strings.Join(l.Since, ", ")
	}
}

// AsWhole returns a delta's lock as that of the bundle which it stands for.
func (l *Lock) AsWhole() *Lock {
	whole := *l
	whole.Since, whole.Base, whole.BaseNodes, whole.WholeSignature = nil, nil, nil, ""
	return &whole
}
