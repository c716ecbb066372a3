package report

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// buildKey is among the settings of a group that differs from another only in a researcher's own code.
const buildKey = "build"

// splitByCode keeps runs of a researcher's changed code from being seeds of one group: an edit may change what is
// learnt as much as any setting does.
func (r *Report) splitByCode(members []member) {
	if r.PoolBuilds {
		return
	}
	families := map[string][]member{}
	for _, m := range members {
		families[groupKey(m)] = append(families[groupKey(m)], m)
	}
	var split []string
	for _, family := range families {
		codes := distinct(collect(family, func(m member) string { return m.run.OwnCode }))
		if len(codes) == 1 {
			continue
		}
		for _, m := range family {
			if m.run.OwnCode != "" {
				m.settings[buildKey], split = m.run.OwnCode, append(split, m.run.OwnCode)
			}
		}
	}
	if len(split) > 0 {
		r.warn("runs with the same settings come from changed code, so each build (%s) is a group of its own; if the changes do not affect learning, --pool-builds joins them",
			strings.Join(distinct(split), ", "))
	}
}

func (r *Report) checkBuilds() {
	runs := map[string][]string{}
	for _, run := range oncePerRun(r.Runs) {
		for _, build := range run.Source.Builds {
			runs[build] = append(runs[build], run.Where)
		}
	}
	if len(runs) < 2 {
		return
	}
	builds := collect(slices.Sorted(maps.Keys(runs)), func(build string) string {
		if others := len(runs[build]) - 1; others > 0 {
			return fmt.Sprintf("%s (%s and %d more)", build, runs[build][0], others)
		}
		return fmt.Sprintf("%s (%s)", build, runs[build][0])
	})
	r.warn("the runs come from mixed builds: %s", strings.Join(builds, "; "))
}
