//go:build libtorch

package gym_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
)

// mortals opens some environments that share one worker.
func mortals(t *testing.T, n int, args map[string]any, output io.Writer) *envwrap.Vector {
	config := faulty(t, args)
	config.ID, config.Output = "mortal:Mortal", output
	games := must(envwrap.NewVector(gym.NewPool(config).Open, envwrap.Options{}, n, nil))
	t.Cleanup(func() { games.Close() })
	return games
}

type stepper func(games *envwrap.Vector, envs []int, actions []envwrap.Action) ([]envwrap.Step, []error)

// stepApart is Vector.Step with a goroutine for each game, so that they also recover at once.
func stepApart(games *envwrap.Vector, envs []int, actions []envwrap.Action) ([]envwrap.Step, []error) {
	steps, errs := make([]envwrap.Step, len(envs)), make([]error, len(envs))
	_ = games.Each(func(i int, game *envwrap.Wrapped) error {
		if k := slices.Index(envs, i); k >= 0 {
			steps[k], errs[k] = game.Step(actions[k])
		}
		return nil
	})
	return steps, errs
}

// playLevels has game i play level first + i, all in step, and returns each one's transcript and error.
func playLevels(games *envwrap.Vector, first int, stepAll stepper) ([]string, []error) {
	var playing, levels []int
	for i := range games.Len() {
		playing, levels = append(playing, i), append(levels, first+i)
	}
	transcripts := make([]string, games.Len())
	frames, errs := games.Start(playing, levels)
	for i, frame := range frames {
		transcripts[i] = fmt.Sprintln(envwrap.Step{Frame: frame})
	}
	playing = slices.DeleteFunc(playing, func(i int) bool { return errs[i] != nil })
	for step := 1; step < 25; step++ {
		results, stepErrs := stepAll(games, playing, slices.Repeat([]envwrap.Action{{Index: step % 2}}, len(playing)))
		var goingOn []int
		for k, i := range playing {
			transcripts[i] += fmt.Sprintln(results[k])
			errs[i] = stepErrs[k]
			if errs[i] == nil && !results[k].Ended() {
				goingOn = append(goingOn, i)
			}
		}
		playing = goingOn
	}
	return transcripts, errs
}

func TestAWorkersFailureCostsAtMostTheEpisodesThatCannotBePlayedAgain(t *testing.T) {
	var sound []string
	t.Run("no failure", func(t *testing.T) { sound, _ = playLevels(mortals(t, 3, nil, nil), 6, stepApart) })
	together := (*envwrap.Vector).Step
	for name, c := range map[string]struct {
		step stepper
		args map[string]any
		want [3]string // in the error of each of the levels 6, 7 and 8
	}{
		"a death":                      {step: stepApart, args: map[string]any{"life": 100}},
		"an exception":                 {step: together, args: map[string]any{"life": 100, "raises": true}},
		"a step that kills":            {stepApart, map[string]any{"poison": 5}, [3]string{1: "exit status 3, twice at step 5 of level 7; the episode is lost"}},
		"one that kills a vector step": {together, map[string]any{"poison": 5}, [3]string{1: "exit status 3, twice at step 5 of level 7; the episode is lost"}},
		"a step that raises":           {stepApart, map[string]any{"poison": 5, "raises": true}, [3]string{1: "ConnectionError: the simulator hung up"}},
		"a game without seeds":         {together, map[string]any{"poison": 5, "noisy": true}, [3]string{"level 6 did not play again", "level 7 did not play again", "level 8 did not play again"}},
	} {
		t.Run(name, func(t *testing.T) {
			output := must(os.Create(filepath.Join(t.TempDir(), "output")))
			games := mortals(t, 3, c.args, output)
			if c.args["life"] != nil { // so that it ends midway through the levels that are compared
				playLevels(games, 20, c.step)
			}
			transcripts, errs := playLevels(games, 6, c.step)
			if said := must(os.ReadFile(output.Name())); !strings.Contains(string(said), "starting another worker") {
				t.Errorf("the output is %q", said)
			}
			for i, want := range c.want {
				switch {
				case want == "" && (errs[i] != nil || transcripts[i] != sound[i]):
					t.Errorf("level %d gave %v and\n%s", 6+i, errs[i], transcripts[i])
				case want != "" && (errs[i] == nil || !strings.Contains(errs[i].Error(), want)):
					t.Errorf("level %d gave %v", 6+i, errs[i])
				case want != "" && errors.Is(errs[i], envwrap.ErrEpisodeLost) == (c.args["raises"] != nil):
					t.Errorf("level %d is wrongly lost or not: %v", 6+i, errs[i])
				}
			}
		})
	}
}

func TestAGameThatLosesEveryEpisodeIsGivenUp(t *testing.T) {
	games := mortals(t, 1, map[string]any{"poison": 1}, nil)
	for attempt, lost := range []bool{true, true, true, true, false} {
		if attempt == 2 { // an episode that a time limit ends counts as finished
			must(games.At(0).Start(1))
		}
		if _, errs := playLevels(games, 7, stepApart); errs[0] == nil || errors.Is(errs[0], envwrap.ErrEpisodeLost) != lost {
			t.Errorf("attempt %d gave %v", attempt, errs[0])
		}
	}
}
