package kit

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/setting"
)

// NetworkSettings are the settings of a network that the agents share.
type NetworkSettings struct {
	trunk      agent.Choice[nn.Trunk]
	trunkInit  nn.Init
	activation string
	config     nn.Config
}

// ownInit is the value of --trunk-init that leaves the choice to the trunk.
const ownInit nn.Init = "auto"

// Declare declares the settings.
func (n *NetworkSettings) Declare(set *setting.Set, parts agent.Extensions) {
	c := &n.config
	n.trunk.Declare(set, "net", "small", parts.Trunks, "the network's trunk").With(setting.ChangesMeaning)
	set.Int(&c.Width, "width", "1", 1, 16, "multiplies the trunk's channels; 2 for impoola and btr, and 4 for bbf").
		Implied(func() string { return map[string]string{"impoola": "2", "btr": "2", "bbf": "4"}[n.trunk.Name] })
	set.Int(&c.HeadWidth, "head-width", "0", 0, 8192, "the units of the head's hidden layer; 0 for the net's own")
	setting.Choice(set, &n.activation, "activation", "auto", []string{"auto", "tanh"}, "the hidden layers' activation; auto is ReLU, or GELU for hadamax").With(setting.ChangesMeaning)
	set.Bool(&c.LayerNorm, "layer-norm", "false", "LayerNorm before each hidden activation").
		When(func() bool { return n.trunk.Name != "hadamax" }, "with --net hadamax, which always has it")
	set.Bool(&c.SpectralNorm, "spectral-norm", "false", "spectral normalisation inside the residual blocks")
	set.Bool(&c.Rescale, "rescale-features", "false", "map each sample's features onto 0 to 1, as SPR does").With(setting.ChangesMeaning)
	setting.Choice(set, &n.trunkInit, "trunk-init", "auto", []nn.Init{ownInit, nn.He, nn.ReLUOrthogonal, nn.Uniform, nn.Xavier},
		"the trunk's weights, at the start and after a reset; auto is the net's own").With(setting.ActsAtResets)
	setting.Choice(set, &c.HeadInit, "head-init", "orthogonal", []nn.Init{nn.Orthogonal, nn.Uniform, nn.He, nn.ReLUOrthogonal, nn.Xavier},
		"the head's weights, at the start and after a reset").With(setting.ActsAtResets)
	set.Float(&c.OutputGain, "output-gain", "0", setting.NonNegative, "draw the output layers orthogonal with this gain; 0 follows --head-init").With(setting.ActsAtResets)
}

// DeclareDueling declares --dueling, for a Q-network.
func (n *NetworkSettings) DeclareDueling(set *setting.Set) {
	set.Bool(&n.config.Dueling, "dueling", "true", "separate value and advantage streams")
}

// noCell is the value of --recurrent for a network without memory.
const noCell nn.Cell = "none"

// DeclareRecurrent declares --recurrent, and returns the view of the set for what depends on that.
func (n *NetworkSettings) DeclareRecurrent(set *setting.Set, help string) *setting.Set {
	setting.Choice(set, &n.config.Cell, "recurrent", "none", []nn.Cell{noCell, nn.LSTM, nn.GRU}, help)
	set = set.When(n.Recurrent, "without --recurrent")
	set.Int(&n.config.CellWidth, "recurrent-width", "128", 1, 4096, "the units of the recurrent layer")
	return set
}

// Recurrent reports whether the network has a recurrent layer.
func (n *NetworkSettings) Recurrent() bool { return n.config.Cell != noCell && n.config.Cell != "" }

// Config returns the chosen network, with one head that has one output for each action.
func (n *NetworkSettings) Config(run agent.Run) (_ nn.Config, err error) {
	c := n.config
	c.Name, c.Input, c.Members, c.Atoms = n.trunk.Name, run.Spec, 1, 1
	c.Tanh, c.Normalize, c.Injectable = n.activation == "tanh", run.Normalize, run.Injectable
	if c.Cell == noCell {
		c.Cell = ""
	}
	if n.trunkInit != ownInit {
		c.TrunkInit = n.trunkInit
	}
	c.Trunk, err = n.trunk.New(run)
	return c, err
}
