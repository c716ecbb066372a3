package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/experiments"
)

// halving is a search that pauses its runs at some steps, called rungs, and continues only the best. This
// file says who competes with whom, and judge.go who goes on.
type halving struct {
	experiments.Halving
	contests []*contest
	byName   map[string]*contest // by arm, until check has split those by task
	random   bool                // the candidates are trials

	rungs     map[*Run][]int // the boundary at which each run reaches each rung
	scores    map[*Run]validationReturns
	standings []string // the decisions so far, in words
}

// contest is the candidates that compete with each other.
type contest struct {
	name       string // empty if there is only one
	candidates []*candidate
	byName     map[string]*candidate
}

// candidate is one choice of settings, with its runs on every game and seed.
type candidate struct {
	name   string
	labels []string // the KEY=VALUE words of its name
	runs   []*Run
}

func newHalving(spec experiments.Halving) *halving {
	return &halving{Halving: spec, byName: map[string]*contest{}, rungs: map[*Run][]int{}, scores: map[*Run]validationReturns{}}
}

// enter adds a run to its candidate. The trials of a random search compete within each variant and point of
// the grid. Without one, the points of the grid compete within each variant. So a search tunes each arm of a
// comparison, and never drops one.
func (h *halving) enter(run experiments.Run, r *Run) {
	var arm, choice []string
	if run.Variant != "" {
		arm = []string{run.Variant}
	}
	for _, s := range run.Grid {
		if !slices.Contains([]string{"env", "env-name", "seed"}, s.Key) {
			choice = append(choice, Label(s))
		}
	}
	if run.Trial > 0 {
		h.random = true
		arm, choice = append(arm, choice...), []string{fmt.Sprintf("trial=%d", run.Trial)}
		for _, s := range run.Drawn {
			choice = append(choice, Label(s))
		}
	}
	armName, choiceName := strings.Join(arm, " "), strings.Join(choice, " ")
	c := h.byName[armName]
	if c == nil {
		c = &contest{name: armName, byName: map[string]*candidate{}}
		h.byName[armName], h.contests = c, append(h.contests, c)
	}
	if c.byName[choiceName] == nil {
		c.byName[choiceName] = &candidate{name: choiceName, labels: choice}
		c.candidates = append(c.candidates, c.byName[choiceName])
	}
	if one := c.byName[choiceName]; !slices.Contains(one.runs, r) {
		one.runs = append(one.runs, r)
	}
}

// check gives each task a contest of its own, finds every run's rungs, and refuses a search that cannot be judged.
// Its error completes a sentence that begins "halving".
func (h *halving) check() error {
	arms, apart := h.contests, ""
	h.contests = nil
	for _, arm := range arms {
		arm.dropRepeats()
		parts := arm.splitByTask()
		h.contests = append(h.contests, parts...)
		if len(parts) == 1 {
			continue
		}
		first, second := parts[0].candidates[0], parts[1].candidates[0]
		apart = fmt.Sprintf("%s and %s play different ones, by their %s", first.name, second.name, english.WordSeries(first.taskDifferences(second), "and"))
		if h.random {
			return fmt.Errorf("compares trials on the same tasks, and %s; vary that in the grid", apart)
		}
	}
	rivalry := false
	for _, c := range h.contests {
		rivalry = rivalry || len(c.candidates) > 1
		for _, one := range c.candidates {
			for _, r := range one.runs {
				if err := h.findRungs(r); err != nil {
					return err
				}
			}
		}
	}
	if !rivalry && apart != "" {
		return fmt.Errorf("has nothing to choose between, since it compares runs on the same tasks, and %s", apart)
	}
	if !rivalry {
		return errors.New("has nothing to choose between; it needs random trials, or a grid over more than env")
	}
	return nil
}

// dropRepeats removes each candidate whose runs are those of an earlier one, since it would take a second place.
func (c *contest) dropRepeats() {
	seen := map[string]bool{}
	c.candidates = slices.DeleteFunc(c.candidates, func(one *candidate) bool {
		var hashes strings.Builder
		for _, r := range one.runs {
			hashes.WriteString(r.hash)
		}
		repeated := seen[hashes.String()]
		seen[hashes.String()] = true
		return repeated
	})
}

func (h *halving) findRungs(r *Run) error {
	clock, watching := r.Config.Clock(), r.Config.Watching
	var rungs []int
	for _, text := range h.At {
		step, err := r.first().Declared().ParseSteps(text, 1) // so that an extension moves no rung
		boundary := clock.Boundary(step)
		switch {
		case err != nil:
			return fmt.Errorf("at %.40s %w", text, err)
		case boundary >= clock.End:
			return fmt.Errorf("at %s is not before the end of a run of %d steps", text, clock.End)
		case len(rungs) > 0 && boundary <= rungs[len(rungs)-1]:
			return fmt.Errorf("at %s must come after the step before it", text)
		case watching.EvalEvery == 0 || watching.EvalEpisodes == 0:
			return errors.New("judges runs by their evaluations, so eval-every and eval-episodes must be above 0")
		case !clock.Due(boundary, watching.EvalEvery):
			return fmt.Errorf("at %s has no evaluation to judge by; choose a multiple of eval-every, which is %d", text, watching.EvalEvery)
		}
		rungs = append(rungs, boundary)
	}
	h.rungs[r] = rungs
	return nil
}

// places returns how many of n candidates go on: the share to keep, rounded up.
func (h *halving) places(n int) int {
	const slack = 1e-9 // so that 10% of 30 is 3, whichever way the product rounds
	return cmp.Or(int(math.Ceil(float64(n)*h.Keep-slack)), 1)
}
