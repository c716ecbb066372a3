package config

import (
	"errors"
	"slices"
)

// effect is what became of an assignment from a sweep's spec in one run.
type effect struct {
	key, origin string
	refusal     string // "" if it acts
}

// CheckEffects refuses a setting of a sweep's spec that acts in none of the runs that it is given to. One run alone only
// warns of it, since a spec crosses its settings with variants and games.
func CheckEffects(runs []*Config) error {
	acts := map[effect]bool{}
	for _, c := range runs {
		for _, e := range c.effects {
			acts[e] = true
		}
	}
	for _, c := range runs {
		i := slices.IndexFunc(c.effects, func(e effect) bool { return !acts[effect{key: e.key, origin: e.origin}] })
		if i >= 0 {
			return errors.New(c.effects[i].refusal)
		}
	}
	return nil
}
