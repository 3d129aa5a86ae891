package hint

import (
	"slices"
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

// Suggest returns the choice that word may have meant, or "" if any guess would be far-fetched.
func Suggest(word string, choices []string) string {
	word = strings.ToLower(word[:min(len(word), maxWord)])

	// A slip is one edit in three letters, or two swapped letters, which count as two edits.
	if nearest, edits := Nearest(word, choices); edits <= len(word)/3 {
		return nearest
	}
	for _, choice := range choices {
		if slices.Equal(lettersOf(word), lettersOf(choice)) && levenshtein.ComputeDistance(word, choice) == 2 {
			return choice
		}
	}

	const shortestStem = 3
	i := slices.IndexFunc(choices, func(choice string) bool {
		return len(word) >= shortestStem && strings.HasPrefix(choice, word)
	})
	if i < 0 {
		return ""
	}
	return choices[i]
}

func lettersOf(word string) []byte { return slices.Sorted(slices.Values([]byte(word))) }
