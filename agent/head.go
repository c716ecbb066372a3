package agent

import "github.com/dqn/dqn/tensor"

// Head gives a meaning to a Q-network's outputs, and so defines the TD loss. The network has some
// outputs for each action, called atoms. In every tensor here the first dimension is the samples, and
// the last is the atoms.
//
// A GPU replays the methods' operations, so their Go numbers must never change. A schedule comes from
// [tensor.Scope.Progress].
//
// A new loss on plain Q-values embeds [ScalarHead] and replaces Loss.
type Head interface {
	// Atoms returns the number of outputs for each action.
	Atoms() int
	// Value returns the expected return that outputs stand for, with the last dimension left at size 1.
	Value(s tensor.Scope, outputs tensor.Tensor) tensor.Tensor
	// Returns gives the outputs as amounts of return, over which an ensemble's variance is taken.
	Returns(s tensor.Scope, outputs tensor.Tensor) tensor.Tensor

	// Bootstrap turns the target network's outputs into what Target needs of them. It must be a form
	// that can be averaged over actions, as probabilities can and logits cannot.
	Bootstrap(s tensor.Scope, outputs tensor.Tensor) tensor.Tensor
	// Target returns what an action's outputs are fitted to, for the return R + discount·next.
	// The returns and the discounts are columns.
	Target(s tensor.Scope, next, returns, discounts tensor.Tensor) tensor.Tensor

	// Loss returns a column of each sample's loss, from the outputs for the action taken.
	Loss(s tensor.Scope, outputs, target tensor.Tensor) tensor.Tensor
	// Error returns the column that prioritized replay's priorities come from.
	Error(s tensor.Scope, outputs, target tensor.Tensor) tensor.Tensor
}

// ScalarHead is DQN's head (Mnih et al. 2015): the one output is Q. With H the Huber loss at 1, the loss is
//
//	H(Q(s, a) − R − d·Q_target(s′, a*))
type ScalarHead struct{}

// Atoms is 1.
func (ScalarHead) Atoms() int { return 1 }

// Value is Q.
func (ScalarHead) Value(_ tensor.Scope, q tensor.Tensor) tensor.Tensor { return q }

// Returns is Q.
func (ScalarHead) Returns(_ tensor.Scope, q tensor.Tensor) tensor.Tensor { return q }

// Bootstrap is Q.
func (ScalarHead) Bootstrap(_ tensor.Scope, q tensor.Tensor) tensor.Tensor { return q }

// Target is R + d·Q′.
func (ScalarHead) Target(s tensor.Scope, next, returns, discounts tensor.Tensor) tensor.Tensor {
	return s.Add(returns, s.Mul(discounts, next))
}

// Loss is the Huber loss of the TD error.
func (ScalarHead) Loss(s tensor.Scope, q, target tensor.Tensor) tensor.Tensor {
	return s.Huber(q, target)
}

// Error is the size of the TD error.
func (ScalarHead) Error(s tensor.Scope, q, target tensor.Tensor) tensor.Tensor {
	return s.Abs(s.Sub(q, target))
}
