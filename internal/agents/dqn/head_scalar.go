package dqn

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// Heads returns the built-in choices of --head.
func Heads() []agent.Component[agent.Head] {
	return []agent.Component[agent.Head]{
		{Name: "scalar", Declare: declareScalar},
		{Name: "c51", Declare: declareCategorical},
		{Name: "hl-gauss", Declare: declareGaussian},
		{Name: "qr", Declare: declareQuantile},
		{Name: "iqn", Declare: declareImplicit},
	}
}

// headConstructor makes a head once its settings are filled.
type headConstructor = func(agent.Run) (agent.Head, error)

func declareScalar(set *setting.Set) headConstructor {
	var loss string
	setting.Choice(set, &loss, "td-loss", "huber", []string{"huber", "squared"}, "the loss of a TD error")
	return func(agent.Run) (agent.Head, error) {
		if loss == "squared" {
			return squaredHead{}, nil
		}
		return agent.ScalarHead{}, nil
	}
}

// squaredHead is the scalar head with the loss (Q − y)².
type squaredHead struct{ agent.ScalarHead }

func (squaredHead) Loss(s tensor.Scope, q, target tensor.Tensor) tensor.Tensor {
	tdError := s.Sub(q, target)
	return s.Mul(tdError, tdError)
}
