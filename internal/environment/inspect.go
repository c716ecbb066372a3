package environment

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/envwrap/gym"
	"github.com/dqn/dqn/envwrap/procgen"
)

// Inspect finds what the environment is like, which the defaults and the checks of other settings must
// know. It gives Name and Python their full forms.
func (e *Settings) Inspect() (err error) {
	if strings.Contains(e.Python, "/") { // so that a resume works from any folder
		if e.Python, err = filepath.Abs(e.Python); err != nil {
			return err
		}
	}
	switch e.Family() {
	case Procgen:
		e.spec, e.timeLimit = procgen.Spec(), e.procgen().TimeLimit()
		if err := e.procgen().Validate(); err != nil {
			return fmt.Errorf("--mode: %w", err)
		}
	case Atari:
		e.spec = envwrap.Spec{Height: e.Atari.ScreenSize, Width: e.Atari.ScreenSize, Channels: 1, Stack: e.FrameStack, Actions: 18}
		e.timeLimit = (e.MaxEpisodeFrames + e.Atari.FrameSkip - 1) / e.Atari.FrameSkip
		if e.atariMode() != nil || e.Difficulty != 0 || e.OnlyActions != nil { // only the emulator knows a game's variants and actions
			e.found, err = e.probe()
		}
	case Gymnasium:
		if e.found, err = e.probe(); err == nil {
			e.Name, e.spec, e.timeLimit = gymPrefix+e.found.Info.ID, e.found.Info.Spec, e.found.Info.TimeLimit
		}
	}
	return err
}

// AdoptInspection stands in for Inspect, with what that found for other settings of the same environment. It comes
// before the settings are filled, since some defaults depend on what was found.
func (e *Settings) AdoptInspection(inspected *Settings) {
	e.spec, e.timeLimit, e.found = inspected.spec, inspected.timeLimit, inspected.found
}

// InspectThoroughly plays an inspected Gymnasium environment for a few more seconds, and returns what
// was found. [Settings.RepeatFlaw] then rests on that.
func (e *Settings) InspectThoroughly() (gym.Report, error) {
	report, err := gym.Check(e.gym(), gym.Thorough)
	if err == nil {
		report.Info = e.found.Info // as Prepare left it
		e.found = report
	}
	return report, err
}

// Spec returns what Inspect found. It gives an Atari game all 18 actions, though an open one may have fewer.
func (e *Settings) Spec() envwrap.Spec {
	spec := e.spec
	if e.OnlyActions != nil {
		spec.Actions = len(e.OnlyActions)
	}
	if positions := spec.Height * spec.Width; e.Gymnasium.Mask && e.Family() == Gymnasium && positions > 0 {
		spec.MaskChannels = (spec.Actions + positions - 1) / positions
		spec.Channels += spec.MaskChannels
	}
	return spec
}

// ActionBounds returns the bounds of a continuous action that Inspect found, or nil for discrete actions.
func (e *Settings) ActionBounds() (low, high []float32) { return e.found.Info.Low, e.found.Info.High }

// LongestEpisode returns the most actions in an episode, once Prepare has been called.
func (e *Settings) LongestEpisode() int {
	steps := cmp.Or(e.MaxEpisodeSteps, e.timeLimit)
	masked, losesLives := e.Family() == Gymnasium && e.Gymnasium.Mask, e.Family() == Atari && e.Atari.LifeLoss
	if masked || losesLives { // either can cut a repeated action short
		return steps
	}
	return (steps + e.ActionRepeat - 1) / e.ActionRepeat
}

// IdleTimeLimit says why the game ends its episodes before MaxEpisodeSteps would, as [setting.Setting.Ineffective] does,
// or returns "". Prepare drops such a limit.
func (e *Settings) IdleTimeLimit() string {
	if e.timeLimit == 0 || e.MaxEpisodeSteps <= e.timeLimit {
		return ""
	}
	cause := map[Family]string{Procgen: e.Name, Atari: "--max-episode-frames", Gymnasium: "an argument or a wrapper of " + e.Name}
	return fmt.Sprintf("where %s ends episodes after %d steps", cause[e.Family()], e.timeLimit)
}

// Prepare checks the settings against each other, and gives equal games equal settings. After it,
// environments can be opened, and the given number of threads play them. A list of levels is sorted
// unless its order matters.
func (e *Settings) Prepare(threads int, orderMatters bool, warn func(string)) error {
	if e.timeLimit == 0 && e.MaxEpisodeSteps == 0 {
		e.MaxEpisodeSteps = StandardTimeLimit
	}
	if isOwnLimit := e.MaxEpisodeSteps == e.timeLimit && !e.found.Lengthened; isOwnLimit || e.IdleTimeLimit() != "" {
		e.MaxEpisodeSteps = 0
	}
	if mode := e.atariMode(); mode != nil {
		e.Mode = strconv.Itoa(*mode)
	} else if e.Family() != Procgen {
		e.Mode = ""
	}
	if e.Family() == Gymnasium {
		e.flattenGrid()
		if err := e.checkGymnasium(warn); err != nil {
			return err
		}
	}
	if err := e.checkOnlyActions(); err != nil {
		return err
	}
	e.threads = threads
	e.pool = gym.NewPool(e.gym())
	if e.Levels != nil {
		e.tidyLevels(orderMatters, warn)
		return nil
	}
	return e.checkRange()
}

// probes saves a sweep from starting Python for each of its runs.
var probes sync.Map

// probe has Python try out the environment. Of an Atari game it finds only the Info.
func (e *Settings) probe() (gym.Report, error) {
	g := e.gym()
	g.Mask, g.FreshEpisodes, g.InfoKeys = false, false, nil // which the check does not use
	settings, err := json.Marshal(g)
	if err != nil {
		return gym.Report{}, err
	}
	key := [2]string{g.Python, string(settings)}
	probe, _ := probes.LoadOrStore(key, sync.OnceValues(func() (gym.Report, error) {
		// A run's first line comes after this, and some environments take long to import and to step.
		line := fmt.Sprintf("trying out %s …\n", e.Name)
		notice := time.AfterFunc(time.Second, func() { fmt.Fprint(g.Output, line) })
		defer notice.Stop()
		if g.Atari == nil {
			return gym.Check(g, gym.Quick)
		}
		pool := gym.NewPool(g)
		env, err := pool.Open()
		if err != nil {
			return gym.Report{}, err
		}
		return gym.Report{Info: pool.Info()}, env.Close()
	}))
	report, err := probe.(func() (gym.Report, error))()
	if errors.Is(err, gym.ErrAborted) {
		probes.Delete(key)
	}
	return report, err
}
