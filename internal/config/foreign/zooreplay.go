package foreign

import (
	"math"
	"strings"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/text/pyvalue"
)

// These are Stable-Baselines3's algorithms that learn from a replay.

func (c *zooConversion) dqn() {
	// Procgen's default preset has an optimiser and layers that Stable-Baselines3's DQN lacks.
	if c.family == environment.Procgen && !c.choosesPreset {
		c.set("preset", agent.QuickPreset)
	}
	c.set("double", false)
	c.set("dueling", false)
	c.replay("32", "4")
	c.learningRate("1e-4", c.value("warmup-steps"))
	c.copy("max_grad_norm", "10", "max-grad-norm")
	c.copy("tau", "1", "target-tau")

	// The target moves only between vector steps, so it stands still through a burst of updates, as ours does.
	actors := c.value("num-envs")
	c.setFrom("target_update_interval", "target-every", actors*max(math.Floor(c.number("target_update_interval", "10000")/actors), 1))
	c.exploration()
	c.network(zooNetwork{widths: [2]string{"64", "64"}, activation: "ReLU", readsPictures: true})
	c.optimizer("Adam", "1e-8")
}

// exploration keeps the line along which ε falls. Theirs starts at step 0, and ours when warm-up ends.
func (c *zooConversion) exploration() {
	c.copy("exploration_final_eps", "0.05", "epsilon-end")
	initial, final := c.number("exploration_initial_eps", "1"), c.value("epsilon-end")
	warmup, fallEnd := math.Round(c.value("warmup-steps")), math.Round(c.value("steps")*c.number("exploration_fraction", "0.1"))
	start := final
	if warmup < fallEnd {
		start = initial + (final-initial)*warmup/fallEnd
	}
	c.setFrom("exploration_initial_eps", "epsilon-start", rounded(start))
	c.setFrom("exploration_fraction", "epsilon-steps", max(fallEnd-warmup, 1))
	if c.evaluatesGreedily() {
		final = 0
	}
	c.set("eval-epsilon", final)
}

func (c *zooConversion) sac() {
	c.actorCritic("3e-4", [2]string{"256", "256"})
	c.set("actor-every", 1)
	c.stateDependentNoise()
	c.pass("policy_kwargs.log_std_init") // which acts only under use_sde
	c.only("noise_type", "", "adds noise to what the policy draws", "")
	c.pass("noise_std")

	// The interval counts updates from the start of each burst, so it means nothing where a burst is one update.
	if c.number("target_update_interval", "1") != 1 && c.value("updates-each") != 1 {
		c.refuse("target_update_interval", "counts updates within a burst, where dqn counts steps", "target-every")
	}
	alpha, tuned := strings.CutPrefix(c.text("ent_coef", "auto"), "auto")
	if alpha == "" {
		alpha = "1"
	}
	c.setFrom("ent_coef", "sac-alpha", strings.TrimPrefix(alpha, "_"))
	c.set("sac-tune-alpha", tuned)
	if target := c.text("target_entropy", "auto"); tuned {
		c.setFrom("target_entropy", "target-entropy", target)
	}
}

func (c *zooConversion) td3() {
	c.actorCritic("1e-3", [2]string{"400", "300"})
	c.copy("policy_delay", "2", "actor-every")
	c.copy("target_policy_noise", "0.2", "target-noise")
	if clip := c.text("target_noise_clip", "0.5"); c.value("target-noise") > 0 {
		c.setFrom("target_noise_clip", "target-noise-clip", clip)
	}
	deviation := c.text("noise_std", "0")
	if c.text("noise_type", "") == "" {
		deviation = "0"
	}
	c.only("noise_type", "normal", "is not Gaussian and independent from step to step, as dqn's noise is", "action-noise")
	c.setFrom("noise_std", "action-noise", deviation)
}

// actorCritic converts what SAC and TD3 share, given their defaults.
func (c *zooConversion) actorCritic(rate string, widths [2]string) {
	c.replay("256", "1")
	c.learningRate(rate, c.value("warmup-steps"))
	c.set("actor-rate-factor", 1)
	c.set("max-grad-norm", 0)
	c.copy("tau", "0.005", "target-tau")
	c.set("target-every", 0)
	c.set("eval-greedy", c.evaluatesGreedily())
	c.network(zooNetwork{widths: widths, activation: "ReLU"})
	c.only("policy_kwargs.n_critics", "2", "is not dqn's two critics", "")
	c.pass("policy_kwargs.share_features_extractor") // which for vectors has no weights
	c.optimizer("Adam", "1e-8")
}

// replay converts what the three share, given their defaults.
func (c *zooConversion) replay(batchSize, trainFrequency string) {
	c.copy("batch_size", batchSize, "batch-size")
	c.copy("buffer_size", "1000000", "replay-capacity")
	c.copy("learning_starts", "100", "warmup-steps")
	c.copy("n_steps", "1", "multi-step")
	c.pass("optimize_memory_usage")
	c.only("replay_buffer_kwargs.handle_timeout_termination", "True", "makes time-outs terminal, where dqn bootstraps from them", "")
	if c.normalize() {
		c.refuse("normalize", "scales rewards as they are replayed, where dqn does so as they are stored", "reward")
	}
	c.bursts(trainFrequency)
}

// bursts converts the gradient_steps updates that follow every train_freq vector steps. They stay together: spread out, they
// would be on other data, and DQN's target could move between them.
func (c *zooConversion) bursts(initial string) {
	period := c.text("train_freq", initial)
	if a, _ := c.take("train_freq"); len(a.value.Items) == 2 && a.value.Kind == pyvalue.List {
		period = a.value.Items[0].String()
		if a.value.Items[1].Text != "step" {
			c.refuse("train_freq", "does not count steps, as dqn does", "train-every")
		}
	}
	c.setFrom("train_freq", "train-every", c.value("num-envs")*c.parse("train_freq", period))
	updates := c.number("gradient_steps", "1")
	if updates < 0 { // as many updates as steps
		updates = c.value("train-every")
	}
	c.setFrom("gradient_steps", "updates-each", updates)
}
