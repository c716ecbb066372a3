package migrate

import (
	"maps"
	"slices"
)

// FormerNames returns the settings and presets that earlier releases stored, and this one lacks.
func FormerNames() []string {
	return slices.AppendSeq(slices.Collect(maps.Keys(removed)), maps.Keys(removedPresets))
}
