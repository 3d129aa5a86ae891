package hint

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the choice that word most resembles, and how many edits apart they are.
func Nearest(word string, choices []string) (nearest string, edits int) {
	word = strings.ToLower(word[:min(len(word), 100)])
	for _, choice := range choices {
		if d := levenshtein.ComputeDistance(word, strings.ToLower(choice)); nearest == "" || d < edits {
			nearest, edits = choice, d
		}
	}
	return nearest, edits
}
