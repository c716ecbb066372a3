//go:build libtorch && slow

package cli

import (
	"slices"
	"strings"
	"testing"
)

func TestFiveHundredKillsLoseNothing(t *testing.T) {
	tried := strings.Join(killTrials(t, 250), "\n")
	choices := slices.Concat(optionsOfAll, []string{procgenGames, discreteGames, continuousGames})
	for _, a := range killedAgents {
		choices = slices.Concat(choices, a.options, []string{a.flags})
	}
	for choice := range strings.SplitSeq(strings.Join(choices, "|"), "|") {
		if !strings.Contains(tried, choice) {
			t.Errorf("no run had %s", choice)
		}
	}
}
