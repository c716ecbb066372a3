package foreign

import (
	"math"
	"strings"

	"github.com/dqn/dqn/internal/environment"
)

// These are Stable-Baselines3's algorithms that learn from rollouts.

func (c *zooConversion) ppo() {
	c.policyGradient(zooRollouts{length: "2048", rate: "3e-4", lambda: "0.95", standardizes: true})
	c.optimizer("Adam", c.adamEpsilon())
	c.copy("n_epochs", "10", "epochs")

	rollout := c.value("num-envs") * c.value("rollout")
	minibatches := max(rollout/c.number("batch_size", "64"), 1)
	if minibatches != math.Trunc(minibatches) {
		c.refuse("batch_size", "does not divide n_envs × n_steps, and dqn's minibatches are equal", "minibatches")
	}
	c.setFrom("batch_size", "minibatches", math.Ceil(minibatches))

	clip, falls := strings.CutPrefix(c.text("clip_range", "0.2"), "lin_")
	c.setFrom("clip_range", "ppo-clip", clip)
	if falls && c.Assignments.Get("learning-rate-schedule").Text == "linear" {
		c.setFrom("clip_range", "ppo-clip-schedule", "linear")
	} else if falls {
		c.refuse("clip_range", "falls while the learning rate does not, and dqn's falls only with that", "ppo-clip")
	}
	c.set("ppo-clip-values", false)
	if c.text("clip_range_vf", "-1") != "-1" {
		c.refuse("clip_range_vf", "clips the value itself, where dqn takes the larger of the clipped and the plain loss", "ppo-clip-values")
	}
	c.only("target_kl", "", "stops at one minibatch whose KL is 1.5 times that, where dqn judges whole epochs", "kl-limit")
}

func (c *zooConversion) a2c() {
	c.policyGradient(zooRollouts{length: "5", rate: "7e-4", lambda: "1"})
	epsilon := c.text("rms_prop_eps", "1e-5")
	if c.on("use_rms_prop", true) && c.text("policy_kwargs.optimizer_class", "") == "" {
		c.optimizer("RMSprop", epsilon)
	} else {
		c.optimizer("Adam", c.adamEpsilon())
	}
}

// adamEpsilon returns the ε of a policy gradient's optimiser, unless optimizer_kwargs give it. For Adam without any of those,
// Stable-Baselines3 has another than PyTorch's.
func (c *zooConversion) adamEpsilon() string {
	if className(c.text("policy_kwargs.optimizer_class", "Adam")) == "Adam" && !c.hasKeys("policy_kwargs.optimizer_kwargs") {
		return "1e-5"
	}
	return "1e-8"
}

// zooRollouts are the defaults in which PPO and A2C differ.
type zooRollouts struct {
	length, rate, lambda string
	standardizes         bool
}

// policyGradient converts what PPO and A2C share.
func (c *zooConversion) policyGradient(defaults zooRollouts) {
	c.copy("n_steps", defaults.length, "rollout")
	c.learningRate(defaults.rate, 0)
	c.copy("gae_lambda", defaults.lambda, "lambda")
	c.copy("ent_coef", "0", "entropy-weight")
	c.setFrom("vf_coef", "value-weight", 2*c.number("vf_coef", "0.5")) // our value loss has a ½
	c.copy("max_grad_norm", "0.5", "max-grad-norm")
	standardize := "never"
	if c.on("normalize_advantage", defaults.standardizes) {
		standardize = "minibatch"
	}
	c.set("standardize-advantages", standardize)
	if c.normalize() {
		c.set("reward", "scale")
	}
	c.set("eval-greedy", c.evaluatesGreedily())
	c.stateDependentNoise()
	c.copy("policy_kwargs.log_std_init", "0", "initial-log-deviation")

	// Only a convolutional trunk has weights for the actor and the critic to share.
	critic := "separate"
	if c.network(zooNetwork{widths: [2]string{"64", "64"}, activation: "Tanh", readsPictures: true}) == cnnPolicy {
		critic = "shared"
		c.only("policy_kwargs.share_features_extractor", "True", "also gives each its own layer of 512", "critic")
	}
	c.pass("policy_kwargs.share_features_extractor")
	c.set("critic", critic)
	if c.on("policy_kwargs.ortho_init", true) {
		c.set("trunk-init", "relu-orthogonal")
		c.set("head-init", "relu-orthogonal")
		c.set("output-gain", 0.01)
	}
	if c.family == environment.Gymnasium {
		c.set("scale-actions", false) // its Gaussian is in the game's own units
	}
}

// stateDependentNoise refuses gSDE.
func (c *zooConversion) stateDependentNoise() {
	if c.on("use_sde", false) {
		c.refuse("use_sde", "explores by state-dependent noise, which dqn lacks", "")
	}
	c.pass("sde_sample_freq", "use_sde_at_warmup")
}
