package foreign

import (
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/pyvalue"
)

// Stable-Baselines3's policies.
const (
	mlpPolicy        = "MlpPolicy"
	cnnPolicy        = "CnnPolicy"
	multiInputPolicy = "MultiInputPolicy"
)

// zooNetwork is an algorithm's default network.
type zooNetwork struct {
	widths        [2]string // of the hidden layers of its MlpPolicy
	activation    string    // there
	readsPictures bool      // its CnnPolicy is the Nature network with no further layers
}

// network converts the policy and the layers of its policy_kwargs, and returns the policy. The first weights are PyTorch's.
func (c *zooConversion) network(defaults zooNetwork) string {
	c.set("trunk-init", "uniform")
	c.set("head-init", "uniform")
	c.set("output-gain", 0)
	c.only("policy_kwargs.normalize_images", "True", "leaves pixels unscaled", "")

	policy := c.text("policy", multiInputPolicy)
	if c.family != environment.Gymnasium {
		policy = c.text("policy", cnnPolicy)
	}
	switch {
	case c.flags.Has("net"):
		c.pass("policy_kwargs.net_arch", "policy_kwargs.activation_fn")
	case policy == cnnPolicy && defaults.readsPictures:
		c.set("net", "nature")
		c.set("head-width", 0)
		c.only("policy_kwargs.net_arch", "[]", "adds layers to the Nature network", "net")
		c.pass("policy_kwargs.activation_fn") // which only such layers have
	case policy == mlpPolicy || policy == multiInputPolicy:
		c.set("net", "mlp")
		c.hiddenLayers(defaults)
		if policy == multiInputPolicy {
			c.WithPictures = c.path + " does not say by MlpPolicy or CnnPolicy how a picture is read; give --net"
		}
	default:
		c.refuse("policy", "is no network that dqn has for this agent", "net")
	}
	return policy
}

// hiddenLayers converts those of an MlpPolicy. Ours are two, which the actor and the critics all have.
func (c *zooConversion) hiddenLayers(defaults zooNetwork) {
	const name = "policy_kwargs.net_arch"
	widths := defaults.widths
	if a, given := c.take(name); given {
		layers := a.value
		if len(layers.Items) == 1 && layers.Items[0].Kind == pyvalue.Dict { // as it was written before version 1.8
			layers = layers.Items[0]
		}
		if layers.Kind == pyvalue.Dict && len(layers.Items) == 2 && layers.Items[0].String() == layers.Items[1].String() {
			layers = layers.Items[0]
		}
		isWidth := func(i int) bool { return layers.Items[i].Kind == pyvalue.Number }
		if layers.Kind == pyvalue.List && len(layers.Items) == 2 && isWidth(0) && isWidth(1) {
			widths = [2]string{layers.Items[0].Text, layers.Items[1].Text}
		} else {
			c.refuse(name, "is not two hidden layers, alike for the actor and the critic", "mlp-width")
		}
	}
	c.setFrom(name, "mlp-width", widths[0])
	if widths[1] == widths[0] {
		widths[1] = "0" // which follows --mlp-width
	}
	c.setFrom(name, "head-width", widths[1])

	switch className(c.text("policy_kwargs.activation_fn", defaults.activation)) {
	case "ReLU":
		c.set("activation", "auto")
	case "Tanh":
		c.set("activation", "tanh")
	default:
		c.refuse("policy_kwargs.activation_fn", "is neither ReLU nor Tanh", "activation")
	}
}

// zooOptimizers names ours for each class.
var zooOptimizers = map[string]string{"Adam": "adam", "RAdam": "radam", "RMSprop": "rmsprop", "RMSpropTFLike": "rmsprop-tf"}

// optimizer converts the optimiser, given the algorithm's defaults.
func (c *zooConversion) optimizer(class, epsilon string) {
	const name = "policy_kwargs.optimizer_class"
	_, named := c.take(name)
	switch ours := zooOptimizers[className(c.text(name, class))]; {
	case ours == "":
		c.refuse(name, "is no optimiser that dqn has", "optimizer")
	case named || !c.choosesPreset:
		c.setFrom(name, "optimizer", ours)
	}
	c.copy("policy_kwargs.optimizer_kwargs.eps", epsilon, "adam-epsilon")
	c.only("policy_kwargs.optimizer_kwargs.weight_decay", "0", "is part of the gradient, where dqn's is AdamW's", "weight-decay")
	c.only("policy_kwargs.optimizer_kwargs.alpha", "0.99", "is not the decay of dqn's RMSProp, 0.99", "")
}

// hasKeys reports whether the section has a dict of that name with any key.
func (c *zooConversion) hasKeys(name string) bool {
	return slices.ContainsFunc(c.arguments, func(a zooArgument) bool { return strings.HasPrefix(a.name, name+".") })
}

// className returns a class's name without its modules'.
func className(path string) string { return path[strings.LastIndexByte(path, '.')+1:] }
