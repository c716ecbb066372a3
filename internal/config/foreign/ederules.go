package foreign

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/config/assign"
	"github.com/dqn/dqn/setting"
)

// synonyms gives our settings the values of [edeSynonyms].
func (e *EDE) synonyms() {
	if e.used && e.given.Has("max-grad-norm") && !e.run.Stored {
		if e.given.Has("norm-clip") {
			e.warn("max-grad-norm", "is ignored beside --norm_clip, as in the EDE trainer")
			e.given.Delete("max-grad-norm")
		} else {
			e.warn("max-grad-norm", "clips gradients here; the EDE trainer ignores it, and clips at --norm_clip, 10 by default")
		}
	}
	for _, alias := range slices.Sorted(maps.Keys(edeSynonyms)) {
		if e.isCommonAlias(alias) {
			e.set(alias, edeSynonyms[alias], e.given.Get(alias).Text)
			e.out.Assignments.Delete(alias)
		}
	}
}

// agent translates the switches that choose the head, the augmentation and the exploration.
func (e *EDE) agent() {
	for _, choice := range edeChoices {
		if e.on(choice.alias) {
			e.set(choice.alias, choice.name, choice.value)
		}
	}
	if e.on("qrdqn") {
		e.set("qrdqn", "double", e.on("double-qrdqn"))
	} else if e.on("double-qrdqn") {
		e.warn("double-qrdqn", "has no effect without --qrdqn")
	}

	ensemble := e.on("qrdqn-bootstrap")
	if ensemble {
		e.set("qrdqn-bootstrap", "ensemble", e.number("n-ensemble", "5"))
		if !e.on("thompson-sampling") {
			e.set("qrdqn-bootstrap", "explore", "ucb")
		}
	} else if e.given.Has("n-ensemble") {
		e.warn("n-ensemble", "has no effect without --qrdqn_bootstrap; --ensemble is ours")
	}

	const perActor = "diff-epsilon-schedule"
	switch explore := setting.Key(e.out.Assignments.Get("explore").Text); {
	case !e.given.Has(perActor):
	case ensemble || explore == "epsilon-z" || explore == "ucb" || explore == "thompson":
		e.set(perActor, "explore-per-actor", e.on(perActor))
	case e.on(perActor):
		e.set(perActor, "explore", "per-actor")
	case e.run.Preset == "ede":
		e.set(perActor, "explore-per-actor", false)
	}
}

func (e *EDE) levelReplay() {
	const alias = "level-replay-strategy"
	switch strategy := setting.Key(e.given.Get(alias).Text); {
	case !e.given.Has(alias):
	case strategy == "random":
		e.set(alias, "level-sampler", "uniform")
	case strategy == "sequential":
		e.set(alias, "level-sampler", strategy)
	case edeScores[strategy] != "":
		e.set(alias, "level-sampler", "plr")
		e.set(alias, "plr-score", edeScores[strategy])
	default:
		e.fail(alias, "must be one of random, sequential, %s", strings.Join(slices.Sorted(maps.Keys(edeScores)), ", "))
	}
}

// launcherFlags translates each of [edeFlags] and [edeLogging] or notes that it is ignored. It refuses,
// in one message, all those that ask for learning that we lack.
func (e *EDE) launcherFlags() {
	var ignored, refused []string
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(edeFlags)), edeLogging) {
		if !e.isCommonAlias(name) {
			continue
		}
		a := e.given.Get(name)
		flag, learns := edeFlags[name]
		asks, err := flag.asksFor(a.Text)
		switch {
		case err != nil:
			e.fail(name, "%v", err)
		case flag.ours != "" && flag.value == "" && (asks || !e.hasTrainersDefaults()):
			e.set(name, flag.ours, a.Text)
		case flag.ours != "" && asks:
			e.set(name, flag.ours, flag.value)
		case learns && asks:
			refused = append(refused, a.Describe())
		default:
			ignored = append(ignored, a.Describe())
		}
		e.out.Assignments.Delete(name)
	}
	if ignored != nil {
		e.note("ignored, since they change nothing that is learnt: %s", strings.Join(ignored, ", "))
	}
	if refused != nil && e.err == nil {
		e.err = fmt.Errorf("dqn has the EDE trainer's default for these flags, and cannot learn as they ask: %s; leave them out, or see docs/ede.md",
			strings.Join(refused, ", "))
	}
}

// periods turns counts of vector steps and of updates into environment steps.
func (e *EDE) periods() {
	for _, alias := range slices.Sorted(maps.Keys(edeVectorSteps)) {
		if !e.given.Has(alias) {
			continue
		}
		n := e.number(alias, "")
		if alias == "reset-interval" {
			n = max(n, 0) // that trainer turns resets off with −1
		}
		e.set(alias, edeVectorSteps[alias], n*e.actors())
	}
	if e.given.Has("target-update") {
		e.set("target-update", "target-every", e.number("target-update", "")*e.number("train-freq", "1"))
	}
}

// trainersDefaults finds the defaults in which the preset paper, with these flags, may differ from that trainer.
func (e *EDE) trainersDefaults() {
	if !e.hasTrainersDefaults() {
		return
	}
	defaults := map[string]int{"target-every": edeTargetUpdate * e.number("train-freq", "1")}
	if e.namesActors {
		for alias, n := range edePeriods {
			defaults[edeVectorSteps[alias]] = n * e.actors()
		}
	}
	if e.on("qrdqn-bootstrap") {
		defaults["ucb-c"] = 50
	}
	if e.on("c51") {
		defaults["c51-min"] = 0
	}
	for _, name := range slices.Sorted(maps.Keys(defaults)) {
		if !e.out.Assignments.Has(name) {
			e.out.Defaults.Set(assign.Assignment{Key: name, Text: setting.Text(defaults[name])})
		}
	}
}
