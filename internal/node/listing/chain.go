package listing

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/imgprep/imgprep/internal/hint"
)

// chainPattern stands between two commands of one line that both print.
var chainPattern = regexp.MustCompile(`&&|;`)

// mixesNamespaces reports whether a line runs several commands, of which one lists another namespace than the
// kubelet's. Its rows cannot be told from those of the others: any command may print nothing, or no header.
func mixesNamespaces(line, exportedNamespace string) bool {
	if len(line) > maxCommandLength || !chainPattern.MatchString(line) {
		return false
	}

	for _, part := range chainPattern.Split(line, -1) {
		match := wrappedPattern.FindStringSubmatch(" " + part)
		if match == nil || strings.HasPrefix(strings.TrimSpace(part), "echo ") {
			continue
		}

		c := newCommand(part, match[1], match[2])
		namespace := cmp.Or(c.namespace, namespaceSetIn(line), exportedNamespace)
		if c.subject == storedImages && c.hasNamespaces() && namespace != criNamespace {
			return true
		}
	}
	return false
}

// checkMixed refuses a file in which the kubelet's own list may have been passed over. A weaker list, such as
// Docker's or an earlier one, would decide in its place.
func (p *parser) checkMixed() error {
	makesUpForIt := func(b *block) bool {
		return b.file == p.file && b.lines.first > p.mixedAt.first && b.fromCrictl && b.isWhole()
	}
	if p.mixedAt.first == 0 || slices.ContainsFunc(p.into.blocks, makesUpForIt) {
		return nil
	}
	return hint.Errorf("%s:%s: %s", p.file, p.mixedAt, isMixed).Hint("or add the output of `crictl images -o json`")
}
