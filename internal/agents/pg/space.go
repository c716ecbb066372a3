package pg

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/envwrap"
)

// actionSpace describes an action as some choices, followed by some continuous dimensions. A discrete action is one
// choice. The actor has an output for each option of each choice, and then one for the mean of each dimension.
type actionSpace struct {
	choices []int // how many options each has
	options int   // of all the choices together
	dims    int
	// discrete says that the game takes an action as an index, and not as a vector.
	discrete bool
}

func spaceOf(run agent.Run) actionSpace {
	spec := run.Spec
	if spec.Actions > 0 {
		return actionSpace{choices: []int{spec.Actions}, options: spec.Actions, discrete: true}
	}
	space := actionSpace{dims: spec.ActionDims - spec.ChoiceDims}
	for _, last := range run.High[:spec.ChoiceDims] {
		space.choices = append(space.choices, int(last)+1)
		space.options += int(last) + 1
	}
	return space
}

// outputs returns how many the actor has.
func (a actionSpace) outputs() int { return a.options + a.dims }

// encode writes an action as the loss reads it, with a number for each output: every choice one-hot, and then the rest.
func (a actionSpace) encode(row []float32, action envwrap.Action) {
	clear(row)
	if a.discrete {
		row[action.Index] = 1
		return
	}
	for i, options := range a.choices {
		row[int(action.Vector[i])] = 1
		row = row[options:]
	}
	copy(row, action.Vector[len(a.choices):])
}
