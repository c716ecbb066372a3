package config

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/setting"
)

// zooExample has a section for a Procgen game, which resolves without Python.
const zooExample = `
Acrobot-v1: &short
  n_timesteps: !!float 8e4
  gamma: 0.97

maze:
  policy: 'MlpPolicy'
  n_timesteps: !!float 6e4
  learning_rate: !!float 1.5e-3
  batch_size: 96
  buffer_size: 40000
  learning_starts: 800
  gamma: 0.98
  train_freq: 32
  gradient_steps: 8
  target_update_interval: 400
  exploration_fraction: 0.25
  exploration_final_eps: 0.03
  policy_kwargs: "dict(net_arch=[128, 96])"

atari:
  <<: *short
  env_wrapper:
    - stable_baselines3.common.atari_wrappers.AtariWrapper:
        noop_max: 7
  frame_stack: 4
  n_envs: 8
  gradient_steps: -1
  target_update_interval: 100
  learning_rate: lin_1e-3
  learning_starts: 10000

SpaceInvadersNoFrameskip-v4:
  n_timesteps: 7000
`

func TestTheZoosSettingsForDQNMeanOurs(t *testing.T) {
	const (
		plain = "--double=false --dueling=false --multi-step 1 --adam-epsilon 1e-8 --trunk-init uniform --head-init uniform "
		maze  = plain + "--preset quick --env maze --num-envs 1 --learning-rate 0.0015 --batch-size 96 --replay-capacity 40k --warmup-steps 800 " +
			"--gamma 0.98 --train-every 32 --updates-each 8 --target-every 400 --epsilon-end 0.03 --eval-epsilon 0 --reward raw " +
			"--net mlp --mlp-width 128 --head-width 96 "
	)
	path := file(t, "dqn.yml", zooExample)
	for flags, ours := range map[string]string{
		// ε falls from 1 at step 0 to 0.03 at step 15,000, so it is 1 − 0.97 × 800/15,000 when warm-up ends.
		"--env maze":              maze + "--steps 60k --epsilon-start 0.948267 --epsilon-steps 14200",
		"--env maze --steps 320k": maze + "--steps 320k --epsilon-start 0.9903 --epsilon-steps 79200",
		// Here it has reached its end, at step 8,000, before warm-up does, and the rate has fallen by an eighth. The target
		// moves every 12 vector steps.
		"--env atari:pong": plain + "--env atari:pong --steps 80k --gamma 0.97 --train-every 32 --updates-each 32 --batch-size 32 --target-every 96 " +
			"--learning-rate 8.75e-4 --learning-rate-schedule linear --warmup-steps 10k --epsilon-start 0.05 --epsilon-end 0.05 --epsilon-steps 1 " +
			"--eval-epsilon 0.05 --sticky-actions 0 --noop-starts 7 --fire-starts",
	} {
		c, warnings, err := resolve(flags + " --config " + path)
		if err != nil || warnings != nil {
			t.Fatal(warnings, err)
		}
		if diff := cmp.Diff(mustResolve(t, ours).Learning(), c.Learning()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", flags, diff)
		}
	}
	if steps := mustResolve(t, "--env atari:space_invaders --config "+path).Steps; steps != 7000 {
		t.Errorf("a game with a section of its own gets %d steps", steps)
	}
}

// Stable-Baselines3 copies its target on some vector steps, and makes all its updates after others. What matters to learning is
// how many updates are made on each copy.
func TestTheTargetOfAZooSectionStandsStillAsLongAsTheirs(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 30 {
		actors, frequency, updates, interval := 1+rng.IntN(4), 1+rng.IntN(20), 1+rng.IntN(10), 1+rng.IntN(60)
		section := fmt.Sprintf("{n_timesteps: 1e5, n_envs: %d, train_freq: %d, gradient_steps: %d, target_update_interval: %d}", actors, frequency, updates, interval)
		stored := mustResolve(t, "--env maze --config "+file(t, "dqn.yml", section)).Stored()
		ours := kit.ReplaySettings{TrainEvery: stored["train-every"].(int), UpdatesEach: stored["updates-each"].(int), TargetEvery: stored["target-every"].(int)}

		var got, want strings.Builder // a u for each update, and a space for each copy
		for call := 1; call <= 3000; call++ {
			for _, task := range ours.Tasks(agent.Run{Clock: agent.Clock{Stride: actors}}, (call-1)*actors) {
				got.WriteString(map[kit.Task]string{kit.Update: "u", kit.MoveTarget: " "}[task])
			}
			if call%max(interval/actors, 1) == 0 {
				want.WriteString(" ")
			}
			if call%frequency == 0 {
				want.WriteString(strings.Repeat("u", updates))
			}
		}
		lengths := func(tasks string) map[int]bool {
			found, stretches := map[int]bool{}, strings.Fields(tasks)
			for _, stretch := range stretches[1 : len(stretches)-1] {
				found[len(stretch)] = true
			}
			return found
		}
		if diff := cmp.Diff(lengths(want.String()), lengths(got.String())); diff != "" || strings.Count(got.String(), "u") != strings.Count(want.String(), "u") {
			t.Errorf("%s (-want +got):\n%s", section, diff)
		}
	}
}

// zooMeans returns the settings that a section gives a Gymnasium environment, before any is parsed.
func zooMeans(t *testing.T, name, section string, beside ...Assignment) (string, error) {
	parsed, err := parseFile(name, []byte("Any-v0:\n  n_timesteps: 1e4\n  policy: MlpPolicy\n  "+section), append(beside, Assignment{Key: "env", Text: "gym:Any-v0"}))
	text := " "
	for _, a := range parsed.Assignments {
		if blank := catalog.blanksOf(parsed.Assignments.Get("agent").Text)[0]; blank.Declared().Lookup(a.Key) == nil {
			t.Errorf("%s gives %s, which its agent lacks", section, a.Key)
		}
		text += a.Key + "=" + a.Text + " "
	}
	return text, err
}

// The defaults are those of Stable-Baselines3 2.9's constructors.
func TestTheZoosSettingsForOtherAgentsMeanOurs(t *testing.T) {
	for _, c := range []struct{ name, section, want string }{
		{"ppo.yml", "", "agent=ppo num-envs=1 rollout=2048 minibatches=32 epochs=10 gamma=0.99 lambda=0.95 entropy-weight=0 value-weight=1 ppo-clip=0.2 " +
			"ppo-clip-values=false standardize-advantages=minibatch learning-rate=0.0003 learning-rate-schedule=constant optimizer=adam adam-epsilon=1e-5 " +
			"max-grad-norm=0.5 reward=raw normalize-observations=false net=mlp mlp-width=64 head-width=0 activation=tanh critic=separate " +
			"trunk-init=relu-orthogonal head-init=relu-orthogonal output-gain=0.01 eval-greedy=true scale-actions=false"},
		{"mine.yml", "n_envs: 4\n  n_steps: 64\n  batch_size: 128\n  n_epochs: 12\n  learning_rate: lin_0.002\n  normalize: true\n  target_kl: null\n  clip_range: lin_0.1",
			"agent=ppo ppo-clip=0.1 ppo-clip-schedule=linear minibatches=2 epochs=12 learning-rate=0.002 learning-rate-schedule=linear reward=scale normalize-observations=true"},
		{"ppo.yml", "n_steps: 8\n  normalize: \"{'norm_obs': False}\"\n  policy_kwargs: \"dict(log_std_init=-2, ortho_init=False,\n    activation_fn=nn.ReLU, net_arch=[dict(pi=[32, 16], vf=[32, 16])])\"",
			"initial-log-deviation=-2 minibatches=1 reward=scale normalize-observations=false activation=auto mlp-width=32 head-width=16 trunk-init=uniform head-init=uniform output-gain=0"},
		{"a2c.yml", "ent_coef: .0", "agent=a2c rollout=5 lambda=1 learning-rate=0.0007 optimizer=rmsprop adam-epsilon=1e-5 standardize-advantages=never entropy-weight=0.0"},
		{"a2c.yml", "use_rms_prop: False", "optimizer=adam adam-epsilon=1e-5"},
		{"a2c.yml", "vf_coef: 0.25\n  policy_kwargs: dict(optimizer_class=RMSpropTFLike, optimizer_kwargs=dict(eps=1e-4))", "optimizer=rmsprop-tf adam-epsilon=1e-4 value-weight=0.5"},
		{"sac.yml", "", "agent=sac learning-rate=0.0003 replay-capacity=1000000 warmup-steps=100 batch-size=256 target-tau=0.005 target-every=0 train-every=1 " +
			"updates-each=1 sac-alpha=1 sac-tune-alpha=true target-entropy=auto mlp-width=256 activation=auto adam-epsilon=1e-8 max-grad-norm=0 reward=raw"},
		{"sac.yml", "ent_coef: auto_0.1\n  train_freq: [64, step]\n  gradient_steps: 64", "sac-alpha=0.1 sac-tune-alpha=true train-every=64 updates-each=64"},
		{"sac.yml", "ent_coef: 0.005\n  normalize: {norm_reward: false}", "sac-alpha=0.005 sac-tune-alpha=false normalize-observations=true reward=raw"},
		{"td3.yml", "", "agent=td3 learning-rate=0.001 actor-every=2 action-noise=0 target-noise=0.2 target-noise-clip=0.5 mlp-width=400 head-width=300"},
		{"mine.yml", "noise_type: normal\n  noise_std: 0.3\n  policy_delay: 3", "agent=td3 action-noise=0.3 actor-every=3"},
		{"mine.yml", "env_wrapper: [{my.Noisy: {clip: true}}, my.Plain]\n  env_kwargs: {size: 3}", "agent=dqn env-wrappers=my.Noisy(clip=True), my.Plain() env-arg=size=3"},
	} {
		got, err := zooMeans(t, c.name, c.section)
		for want := range strings.FieldsSeq(c.want) {
			if err != nil || !strings.Contains(got, " "+want+" ") {
				t.Errorf("%s with %q gives%s, %v; want %s", c.name, c.section, got, err, want)
				break
			}
		}
	}
}

func TestAnArgumentOfTheZooThatWouldChangeTheAlgorithmIsRefusedByName(t *testing.T) {
	for _, c := range []struct{ name, section, want, flag string }{
		{"ppo.yml", "use_sde: True", "use_sde True explores by state-dependent noise", ""},
		{"ppo.yml", "batch_size: 100", "batch_size 100 does not divide", "minibatches"},
		{"ppo.yml", "clip_range: lin_0.2", "falls while the learning rate does not", "ppo-clip"},
		{"ppo.yml", "target_kl: 0.02", "target_kl 0.02 stops at one minibatch", "kl-limit"},
		{"ppo.yml", "clip_range_vf: 0.2", "clip_range_vf 0.2 clips the value itself", "ppo-clip-values"},
		{"ppo.yml", "policy_kwargs: dict(activation_fn=nn.GELU)", "activation_fn nn.GELU is neither", "activation"},
		{"ppo.yml", "policy_kwargs: dict(net_arch=dict(pi=[8, 8], vf=[9, 9]))", "is not two hidden layers, alike", "net"},
		{"dqn.yml", "policy_kwargs: dict(net_arch=[8, 8, 8])", "net_arch [8, 8, 8] is not two hidden layers", "mlp-width"},
		{"dqn.yml", "policy_kwargs: dict(features_extractor_class=Mine)", "policy_kwargs.features_extractor_class Mine has no counterpart", ""},
		{"dqn.yml", "policy_kwargs: dict(net_arch=[8] * 2)", "policy_kwargs cannot be read", ""},
		{"dqn.yml", "replay_buffer_kwargs: dict(handle_timeout_termination=False)", "makes time-outs terminal", ""},
		{"sac.yml", "replay_buffer_class: HerReplayBuffer", `replay_buffer_class "HerReplayBuffer" has no counterpart`, ""},
		{"sac.yml", "normalize: true", "scales rewards as they are replayed", "reward"},
		{"sac.yml", "gradient_steps: 8\n  target_update_interval: 2", "counts updates within a burst", "target-every"},
		{"td3.yml", "train_freq: [1, episode]", `train_freq [1, "episode"] does not count steps`, "train-every"},
		{"td3.yml", "noise_type: ornstein-uhlenbeck\n  noise_std: 0.5", "is not Gaussian and independent", "action-noise"},
	} {
		if _, err := zooMeans(t, c.name, c.section); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s gives %v, want %s", c.section, err, c.want)
		}
		if _, err := zooMeans(t, c.name, c.section, Assignment{Key: c.flag, Text: "1"}); c.flag != "" && err != nil {
			t.Errorf("%s beside --%s gives %v", c.section, c.flag, err)
		}
	}
}

func TestAZooSectionOnProcgenGetsNothingThatItsDQNLacks(t *testing.T) {
	zoo := "--env maze --config " + file(t, "dqn.yml", zooExample)
	stored := mustResolve(t, zoo).Stored()
	for name, want := range map[string]string{"optimizer": "adam", "learning-rate-schedule": "constant", "layer-norm": "false", "output-gain": "0"} {
		if got := setting.Text(stored[name]); got != want {
			t.Errorf("--%s is %s, want %s", name, got, want)
		}
	}
	if got := setting.Text(mustResolve(t, zoo+" --preset laptop").Stored()["optimizer"]); got != "muon" {
		t.Errorf("beside --preset laptop, --optimizer is %s", got)
	}
}

func TestAZooFileThatDoesNotFitIsRefused(t *testing.T) {
	dqn := " --config " + file(t, "dqn.yml", zooExample)
	onMaze := func(name, content string) string { return "--env maze --config " + file(t, name, content) }
	for line, want := range map[string]string{
		dqn:                            "has settings for Acrobot-v1, maze, atari,",
		"--env bigfish" + dqn:          "choose one with --env",
		"--env maze --agent ppo" + dqn: "this is the RL Zoo's file for dqn, and not for --agent ppo",

		onMaze("ddpg.yml", "default: {n_timesteps: 1e5}"):                    "and not those for ddpg",
		onMaze("mine.yml", "{n_timesteps: 1e5, n_steps: 8, vf_coef: 1}"):     "do not show which algorithm they are for; give --agent",
		onMaze("dqn.yml", "{n_timesteps: 1e5, env_wrapper: few.Four}"):       "only a Gymnasium environment takes wrappers",
		onMaze("dqn.yml", "{n_timesteps: 1e5, policy: MultiInputPolicy}"):    "how a picture is read; give --net",
		onMaze("dqn.yml", "n_timesteps: 1e5\ngamma: 2"):                      "dqn.yml:2: gamma 2 must be from 0 to 1",
		onMaze("dqn.yml", "n_timesteps: 1e5\ncallback: a\nlearning_rate: b"): "line 3: learning_rate \"b\" is not a number\n  line 2: callback",
	} {
		if _, _, err := resolve(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", line, err, want)
		}
	}
}
