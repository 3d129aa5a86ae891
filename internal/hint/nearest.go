package hint

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxWord keeps a pasted blob from costing time in proportion to its length.
const maxWord = 100

// Nearest returns the choice that word most resembles in any letter case, and how many edits apart they are.
func Nearest(word string, choices []string) (nearest string, edits int) {
	word = strings.ToLower(word[:min(len(word), maxWord)])

	for _, choice := range choices {
		distance := levenshtein.ComputeDistance(word, strings.ToLower(choice))
		if nearest == "" || distance < edits {
			nearest = choice
			edits = distance
		}
	}
	return nearest, edits
}
