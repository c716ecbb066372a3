package report

import (
	"maps"
	"math"
	"slices"

	"github.com/dqn/dqn/envwrap/procgen"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/report/source"
)

const episodeLimit = "max-episode-steps"

// member is a run, with the settings under which it is grouped.
type member struct {
	run      *source.Run
	settings map[string]any
}

// shareEpisodeLimits undoes a rewriting that would split one command into two groups. A run stores a
// --max-episode-steps of 0 where its game's own limit is the lower one. It is then the run that any higher limit
// gives, so it joins each group that differs from it only in such a limit. The group with a limit of 0 remains if
// any of its runs cannot join all those others.
func shareEpisodeLimits(members []member) []member {
	withLimit := func(m member, limit float64) member {
		m.settings = maps.Clone(m.settings)
		m.settings[episodeLimit] = limit
		return m
	}
	var shared []member
	families := map[string][]member{} // runs that differ at most in the limit
	for _, m := range members {
		if _, ok := m.settings[episodeLimit].(float64); !ok || m.run.TrainsSeveral() {
			shared = append(shared, m)
			continue
		}
		key := groupKey(withLimit(m, 0))
		families[key] = append(families[key], m)
	}
	for _, key := range slices.Sorted(maps.Keys(families)) {
		limitOf := func(m member) int { return int(m.settings[episodeLimit].(float64)) }
		limited := filter(families[key], func(m member) bool { return limitOf(m) > 0 })
		unlimited := filter(families[key], func(m member) bool { return limitOf(m) <= 0 })
		limits := distinct(collect(limited, limitOf))
		shared = append(shared, limited...)
		if len(limits) == 0 {
			shared = append(shared, unlimited...)
			continue
		}
		remains := false
		for _, m := range unlimited {
			own := ownLimit(m.run)
			for _, limit := range limits {
				// A run that kept this limit, or a higher one, shows that its game's own is higher still.
				bites := slices.ContainsFunc(limited, func(other member) bool { return other.run.Games() == m.run.Games() && limitOf(other) >= limit })
				if own > limit || bites {
					remains = true
				} else {
					shared = append(shared, withLimit(m, float64(limit)))
				}
			}
		}
		if remains {
			shared = append(shared, unlimited...)
		}
	}
	return shared
}

// ownLimit returns the least --max-episode-steps that is known to leave a run as it is. A log does not hold
// a Gymnasium environment's limit, so there it is the length of the longest episode.
func ownLimit(run *source.Run) int {
	limit := 0
	switch environment.FamilyOf(run.Games()) {
	case environment.Procgen:
		mode, _ := run.Settings["mode"].(string) // of the task that it trains on
		limit = procgen.Config{Game: run.Games(), Mode: mode}.TimeLimit()
	case environment.Atari:
		frames, _ := run.Settings["max-episode-frames"].(float64)
		skip, _ := run.Settings["frame-skip"].(float64)
		limit = int(math.Ceil(frames / max(skip, 1)))
	case environment.Gymnasium:
		if longest, err := run.LongestEpisode(); err == nil {
			limit = longest
		}
	}
	if limit <= 0 {
		return math.MaxInt
	}
	return limit
}
