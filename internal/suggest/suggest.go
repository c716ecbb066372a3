// Package suggest guesses what a misspelt name was meant to be.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Or returns "did you mean X?" for the known name closest to a typed one, or otherwise if none is close.
func Or(typed string, known []string, otherwise string) string {
	limit := max(2, len(typed)/3)
	for _, name := range known {
		if len(typed) > len(name)+limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name)); distance <= limit {
			otherwise, limit = "did you mean "+name+"?", distance-1
		}
	}
	return otherwise
}
