// Package suggest guesses what a misspelt name was meant to be.
package suggest

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/dustin/go-humanize/english"
)

// mostNames is how many names a question offers.
const mostNames = 4

// Or returns "did you mean X?" for the known names that a typed one may stand for, or otherwise if there
// are none. It looks for the same letters, then for names that begin with the typed words, then for a slip of
// the fingers, and last for names that hold the typed letters.
func Or(typed string, known []string, otherwise string) string {
	letters, words := lettersOf(typed), strings.ToLower(typed)+"-"
	slip := closest(letters, known)
	for _, fits := range []func(name string) bool{
		func(name string) bool { return lettersOf(name) == letters },
		func(name string) bool { return strings.HasPrefix(strings.ToLower(name), words) },
		func(name string) bool { return name == slip },
		func(name string) bool { return len(letters) >= 4 && strings.Contains(lettersOf(name), letters) },
	} {
		if names := slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !fits(name) }); len(names) > 0 {
			return Question(names)
		}
	}
	return otherwise
}

// Question returns "did you mean X or Y?" for the first few of some names.
func Question(names []string) string {
	return "did you mean " + english.WordSeries(names[:min(len(names), mostNames)], "or") + "?"
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func lettersOf(name string) string { return separators.Replace(strings.ToLower(name)) }

// closest returns the name that the fewest edits lead to, or "" if that takes more than one for every three letters.
func closest(letters string, known []string) (best string) {
	limit := len(letters) / 3
	for _, name := range known {
		if other := lettersOf(name); len(letters) <= len(other)+limit {
			if distance := edits(letters, other); distance <= limit {
				best, limit = name, distance-1
			}
		}
	}
	return best
}

// edits is the Levenshtein distance, except that two neighbours that changed places count as one edit.
func edits(a, b string) int {
	for i := 1; i < len(a) && len(a) == len(b); i++ {
		if a[:i-1]+a[i:i+1]+a[i-1:i]+a[i+1:] == b && a != b {
			return 1
		}
	}
	return levenshtein.ComputeDistance(a, b)
}
