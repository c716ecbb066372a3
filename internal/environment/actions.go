package environment

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/setting"
)

func parseAction(text string) (int, error) { return setting.ParseCount(text, 0, setting.MaxCount) }

// checkOnlyActions checks --only-actions against the inspected game.
func (e *Settings) checkOnlyActions() error {
	if e.OnlyActions == nil {
		return nil
	}
	count := e.spec.Actions
	if e.Family() == Atari {
		count = e.found.Info.Spec.Actions
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(e.OnlyActions)))
	switch {
	case e.spec.ActionDims > 0:
		return fmt.Errorf("--only-actions chooses among numbered actions, and those of %s are %s", e.Name, e.spec.ActionKind())
	case e.Family() == Gymnasium && e.Gymnasium.Mask:
		return errors.New("--only-actions could leave no legal action under --action-mask; leave the others out of the environment's mask")
	case len(distinct) < 2 || len(distinct) < len(e.OnlyActions):
		return errors.New("--only-actions needs two or more actions, and each only once")
	case slices.Max(distinct) >= count:
		return fmt.Errorf("--only-actions holds %d, and the actions of %s are 0 to %d", slices.Max(distinct), e.Name, count-1)
	}
	return nil
}

// GameAction returns the game's own number for one of the agent's discrete actions.
func (e *Settings) GameAction(action int) int {
	if e.OnlyActions == nil {
		return action
	}
	return e.OnlyActions[action]
}

// fewerActions is a game with only some of its discrete actions, which it numbers from 0.
type fewerActions struct {
	envwrap.Env
	actions []int // the game's own numbers
}

func (f fewerActions) Spec() envwrap.Spec {
	spec := f.Env.Spec()
	spec.Actions = len(f.actions)
	return spec
}

func (f fewerActions) Step(action int) (envwrap.Step, error) {
	if action < 0 || action >= len(f.actions) {
		return envwrap.Step{}, fmt.Errorf("action %d is outside the 0 to %d of --only-actions", action, len(f.actions)-1)
	}
	return f.Env.Step(f.actions[action])
}
