package nn

import (
	"cmp"
	"fmt"
	"math"

	"github.com/dqn/dqn/tensor"
)

// Critic says where a policy network's estimates of value come from.
type Critic string

// The critics.
const (
	NoCritic       Critic = "none"
	SharedCritic   Critic = "shared"   // one more output of the actor's layers
	SeparateCritic Critic = "separate" // a network of its own, with the same layers as the actor's
	TwinCritics    Critic = "twin"     // two such networks, which value actions and not states
)

// Role says which outputs of a policy network depend on a layer.
type Role int

// The roles. Every layer of a Q-network has the first.
const (
	Both Role = iota
	ActorOnly
	CriticOnly
	SecondCriticOnly
	Temperature // the layer holds SAC's ln α
)

// tower is the layers from an observation up to those that give outputs: a trunk, a hidden layer and perhaps a cell.
type tower struct {
	trunk  trunk
	hidden int
	cell   *cell
	top    signal
}

// policy is an actor and its critics.
type policy struct {
	towers []tower // the actor's, and then each separate critic's
	output int     // the actor's output layer
	values []int   // each critic's

	// These are layers that hold only a vector, or noLayer.
	logDeviations, logTemperature int
}

// policy lays out the actor, and then the critics.
func (b *Builder) policy() *policy {
	p, in := &policy{logDeviations: noLayer, logTemperature: noLayer}, b.net.Input
	output := func(name string, role Role, units int, gain float64) int {
		b.role = role
		layer := b.headLayer("head."+name+".output", p.towers[len(p.towers)-1].top, units)
		b.markOutput(layer, gain)
		return layer
	}
	if b.net.Critic == SharedCritic {
		p.towers = append(p.towers, b.tower("", Both, 0))
	} else {
		p.towers = append(p.towers, b.tower("policy.", ActorOnly, 0))
	}
	b.net.features = p.towers[0].trunk.features
	p.output = output("policy", ActorOnly, cmp.Or(b.net.PolicyOutputs, in.Actions), b.net.OutputGain)
	switch b.net.Critic {
	case SeparateCritic:
		p.towers = append(p.towers, b.tower("value.", CriticOnly, 0))
		fallthrough
	case SharedCritic:
		p.values = []int{output("value", CriticOnly, 1, 1)}
	case TwinCritics:
		for i, role := range []Role{CriticOnly, SecondCriticOnly} {
			name := fmt.Sprintf("q%d", i+1)
			p.towers = append(p.towers, b.tower(name+".", role, in.ActionDims))
			p.values = append(p.values, output(name, role, max(in.Actions, 1), 0))
		}
	}
	if b.net.FreeDeviations {
		p.logDeviations = b.vectorLayer("head.policy.log-deviation", ActorOnly, in.ActionDims-in.ChoiceDims, b.net.FirstLogDeviation)
	}
	if alpha := b.net.Temperature; alpha > 0 {
		p.logTemperature = b.vectorLayer("log-alpha", Temperature, 1, math.Log(alpha))
	}
	return p
}

// tower lays out a tower that also reads an action of some dimensions. That joins a vector at the input, and
// an image's features before the hidden layer.
func (b *Builder) tower(prefix string, role Role, actionDims int) (t tower) {
	b.role = role
	early := 0
	if b.net.TakesVectors() {
		early = actionDims
	}
	t.trunk = b.trunk(prefix, b.net.Input.Stack, early)
	features := t.trunk.features
	if actionDims > early {
		features = signal{height: 1, width: 1, channels: features.height*features.width*features.channels + actionDims, writer: noLayer}
	}
	b.member = 0
	t.hidden = b.headLayer("head."+prefix+"hidden", features, cmp.Or(b.net.HeadWidth, b.net.Trunk.HeadWidth))
	b.addNorm(t.hidden)
	b.height, b.width = 1, 1
	if b.net.Cell != "" {
		t.cell = b.cell("head." + prefix + "cell")
		b.net.MemorySize += t.cell.memorySize()
	}
	t.top = b.signal
	return t
}

// TakesVectors reports whether the observations are vectors, and not images.
func (n *Network) TakesVectors() bool { return n.Input.Float && n.Input.Height*n.Input.Width == 1 }

// vectorLayer adds a layer that reads nothing. Its one tensor is its bias, whose values start alike.
func (b *Builder) vectorLayer(name string, role Role, units int, start float64) int {
	index := len(b.net.Layers)
	b.net.Layers = append(b.net.Layers, Layer{Name: name, Units: units, Role: role, Output: true, init: constant, gain: start})
	bias := b.addParameter(index, "bias", plain(units))
	b.net.Layers[index].Weight, b.net.Layers[index].Bias = bias, bias
	return index
}

// PolicyOutputs are what a policy network makes of a batch.
type PolicyOutputs struct {
	// Logits is rows × actions, and very low for an illegal action. Where actions are vectors, it holds
	// the Config.PolicyOutputs numbers that describe their distribution.
	Logits        tensor.Tensor
	LogDeviations tensor.Tensor // one row for all; nil without Config.FreeDeviations
	Values        tensor.Tensor // a column; nil without a critic of states
	Memory        tensor.Tensor // after each sequence's last step; nil without a cell
	Features      tensor.Tensor // of the actor's trunk
}

// Policy runs the actor of a network that has a Config.Critic, and a critic of states. The sequences matter
// only if it has a cell.
func (m Model) Policy(s tensor.Scope, observations tensor.Tensor, sequences Sequences) (out PolicyOutputs) {
	towers, valued := m.policy.towers, m.Critic == SharedCritic || m.Critic == SeparateCritic
	if !valued {
		towers = towers[:1]
	}
	var features, memories []tensor.Tensor
	normalized := m.Normalized(s, observations)
	for _, t := range towers {
		features = append(features, m.runTrunk(s, t.trunk, normalized))
	}
	outputs := m.withInjection(s, func(m Model) []tensor.Tensor {
		tops := make([]tensor.Tensor, len(towers))
		for i, t := range towers {
			tops[i] = m.hidden(s, t.hidden, features[i])
			if t.cell != nil {
				own, size := sequences, t.cell.memorySize()
				own.Memory = s.Narrow(sequences.Memory, 1, i*size, size)
				tops[i], own.Memory = m.unroll(s, t.cell, tops[i], own)
				memories = append(memories, own.Memory)
			}
		}
		outputs := []tensor.Tensor{m.apply(s, m.policy.output, tops[0])}
		if valued {
			outputs = append(outputs, m.apply(s, m.policy.values[0], tops[len(tops)-1]))
		}
		return outputs
	})
	out.Logits, out.Features = Penalize(s, outputs[0], m.Penalties(s, observations)), features[0]
	if valued {
		out.Values = outputs[1]
	}
	if memories != nil {
		out.Memory = s.Concat(memories, 1)
	}
	if m.FreeDeviations {
		out.LogDeviations = s.Reshape(m.Parameters[m.Layers[m.policy.logDeviations].Bias], 1, -1)
	}
	return out
}

// Q runs one of [TwinCritics], 0 or 1. It returns a column of the given actions' values or, where actions are
// discrete and so nil is given, every action's value.
func (m Model) Q(s tensor.Scope, critic int, observations, actions tensor.Tensor) tensor.Tensor {
	t, x := m.policy.towers[1+critic], m.Normalized(s, observations)
	if actions != nil && m.TakesVectors() {
		x, actions = s.Concat([]tensor.Tensor{x, actions}, 1), nil
	}
	x = m.runTrunk(s, t.trunk, x)
	if actions != nil {
		x = s.Concat([]tensor.Tensor{x, actions}, 1)
	}
	return m.apply(s, m.policy.values[critic], m.hidden(s, t.hidden, x))
}

// RestartTemperature puts ln α, if the network has that, back to its first value in a flat vector.
func (n *Network) RestartTemperature(flat []float32) {
	if n.Temperature > 0 {
		n.Draw(n.policy.logTemperature, nil, flat)
	}
}

// LogTemperature returns ln α, of a network with a Config.Temperature.
func (m Model) LogTemperature() tensor.Tensor {
	return m.Parameters[m.Layers[m.policy.logTemperature].Bias]
}
