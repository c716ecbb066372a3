package cli

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/setting"
)

// actionsOf returns the actions of an episode that an evaluation played.
func actionsOf(trajectory evaluate.Trajectory) (actions []envwrap.Action) {
	for _, index := range trajectory.Actions {
		actions = append(actions, envwrap.Action{Index: index})
	}
	for _, vector := range trajectory.Vectors {
		actions = append(actions, envwrap.Action{Vector: vector})
	}
	return actions
}

// parseActions reads numbers between commas, spaces and brackets, so a trajectory's own list works.
func parseActions(list string, env *envwrap.Wrapped) (actions []envwrap.Action, err error) {
	words := strings.FieldsFunc(list, func(r rune) bool { return strings.ContainsRune(",[] \t\r\n", r) })
	spec := env.Spec()
	if spec.ActionDims > 0 {
		low, high := env.Bounds()
		return parseVectors(words, low, high, spec.ChoiceDims)
	}
	for _, word := range words {
		index, err := setting.ParseCount(word, 0, spec.Actions-1)
		if err != nil {
			return nil, setting.Errorf("--actions holds %q, which is not an action from 0 to %d", word, spec.Actions-1)
		}
		actions = append(actions, envwrap.Action{Index: index})
	}
	return actions, nil
}

// parseVectors reads vectors within bounds, of which the first so many numbers are choices.
func parseVectors(words []string, low, high []float32, choices int) (actions []envwrap.Action, err error) {
	if len(words)%len(low) != 0 {
		return nil, setting.Errorf("--actions holds %d numbers, and each action has %d", len(words), len(low))
	}
	for action := range slices.Chunk(words, len(low)) {
		vector := make([]float32, len(action))
		for i, word := range action {
			x, err := strconv.ParseFloat(word, 32)
			vector[i] = float32(x)
			if err != nil || !(vector[i] >= low[i] && vector[i] <= high[i]) {
				return nil, setting.Errorf("--actions holds %q, which is not a number from %g to %g", word, low[i], high[i])
			}
			if i < choices && x != math.Trunc(x) {
				return nil, setting.Errorf("--actions holds %q where an action has a choice, which is a whole number", word)
			}
		}
		actions = append(actions, envwrap.Action{Vector: vector})
	}
	return actions, nil
}
