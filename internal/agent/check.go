package agent

import (
	"fmt"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/network"
)

const explodedNorm = 1e5

// Checked returns a learner that examines every update, tensor by tensor and before clipping. A
// gradient norm that is not finite or exceeds 1e5 is an error. A zero gradient, or a tensor that
// did not move, draws one warning for each tensor. The results are the same, but slower.
func Checked(learner Learner, net *network.Network, warn func(string)) Learner {
	return &checked{learner, net, warn, map[string]bool{}}
}

type checked struct {
	Learner
	net    *network.Network
	warn   func(string)
	warned map[string]bool
}

func (c *checked) Update(batch Batch) (Update, error) {
	before, err := c.State()
	if err != nil {
		return Update{}, err
	}
	update, err := c.Learner.Update(batch)
	if err != nil {
		return update, err
	}
	after, err := c.State()
	if err != nil {
		return update, err
	}
	for i, t := range c.net.Tensors {
		switch norm := float64(update.TensorNorms[i]); {
		case math.IsNaN(norm) || norm > explodedNorm:
			return update, fmt.Errorf("--check: the gradient of %s has norm %g", t.Name, norm)
		case norm == 0:
			c.warnOnce("--check: the gradient of " + t.Name + " is zero")
		case slices.Equal(t.Of(before.Online), t.Of(after.Online)):
			c.warnOnce("--check: " + t.Name + " did not move in an update")
		}
	}
	return update, nil
}

func (c *checked) warnOnce(message string) {
	if !c.warned[message] {
		c.warned[message] = true
		c.warn(message)
	}
}
