package listing

import (
	"cmp"
	"regexp"
	"strings"
)

// chainPattern stands between two commands of one line that both print.
var chainPattern = regexp.MustCompile(`&&|;`)

// mixesNamespaces reports whether a line runs several commands, of which one lists another namespace than the
// kubelet's. Its rows cannot be told from those of the others: any command may print nothing, or no header.
func mixesNamespaces(line, exportedNamespace string) bool {
	parts := chainPattern.Split(line, -1)
	if len(parts) < 2 || len(line) > maxCommandLength {
		return false
	}

	for _, part := range parts {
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
