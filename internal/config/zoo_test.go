package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dqn/dqn/setting"
)

// zooExample has a section for a Procgen game, which resolves without Python.
const zooExample = `
Acrobot-v1: &short
  policy: 'MlpPolicy'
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
  policy_kwargs: "dict(net_arch=[128, 128])"

atari:
  <<: *short
  n_envs: 8
  gradient_steps: -1
  learning_rate: lin_1e-3
  learning_starts: 10000
`

func TestTheZoosSettingsForDQNMeanOurs(t *testing.T) {
	const (
		plain = "--double=false --dueling=false --multi-step 1 --adam-epsilon 1e-8 --eval-epsilon 0 "
		maze  = plain + "--preset quick --env maze --num-envs 1 --learning-rate 0.0015 --batch-size 96 --replay-capacity 40k --warmup-steps 800 " +
			"--gamma 0.98 --train-every 4 --target-every 400 --epsilon-end 0.03 "
	)
	path := file(t, "dqn.yml", zooExample)
	for flags, ours := range map[string]string{
		// ε falls from 1 at step 0 to 0.03 at step 15,000, so it is 1 − 0.97 × 800/15,000 when warm-up ends.
		"--env maze":              maze + "--steps 60k --epsilon-start 0.948267 --epsilon-steps 14200",
		"--env maze --steps 320k": maze + "--steps 320k --epsilon-start 0.9903 --epsilon-steps 79200",
		// Here it has reached its end, at step 8,000, before warm-up does.
		"--env atari:pong": plain + "--env atari:pong --steps 80k --gamma 0.97 --train-every 1 --batch-size 32 --target-every 10k " +
			"--learning-rate 1e-3 --learning-rate-schedule linear --warmup-steps 10k --epsilon-start 0.05 --epsilon-end 0.05 --epsilon-steps 1",
	} {
		c, _, err := resolve(flags + " --config " + path)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(mustResolve(t, ours).Learning(), c.Learning()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", flags, diff)
		}
	}
	uneven := mustResolve(t, "--env maze --config "+file(t, "dqn.yml", "{n_timesteps: 1e5, train_freq: 16, gradient_steps: 6}")).Stored()
	if uneven["train-every"] != 16 || uneven["updates-each"] != 6 {
		t.Errorf("6 updates in 16 steps give %v", uneven)
	}
	if _, warnings, _ := resolve("--env maze --config " + path); len(warnings) != 1 || !strings.Contains(warnings[0], "net_arch=[128, 128]") {
		t.Errorf("the warnings are %q", warnings)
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

func TestWhatCannotBeConvertedFromTheZooIsRefused(t *testing.T) {
	dqn := " --config " + file(t, "dqn.yml", zooExample)
	for line, want := range map[string]string{
		dqn:                            "has settings for Acrobot-v1, maze, atari; choose one with --env",
		"--env bigfish" + dqn:          "has settings for Acrobot-v1, maze, atari",
		"--env maze --agent ppo" + dqn: "dqn.yml:7: of the RL Zoo's settings for Stable-Baselines3, only DQN's are converted",
		"--env maze --config " + file(t, "mine.yml", "{n_timesteps: 1e5, n_steps: 8, ent_coef: 0}"): "\n  n_steps: --rollout\n  ent_coef: --entropy-weight",
		"--env maze --config " + file(t, "ppo.yml", "default: {n_timesteps: 1e5}"):                  "\n  n_timesteps: --steps",
		"--env maze --config " + file(t, "dqn.yml", "{n_timesteps: 1e5, train_freq: [1, episode]}"): "dqn.yml:1: train_freq must be a plain value",
		"--env maze --config " + file(t, "dqn.yml", "n_timesteps: 1e5\ngamma: 2"):                   "dqn.yml:2: gamma 2 must be from 0 to 1",
	} {
		if _, _, err := resolve(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, want %s", line, err, want)
		}
	}
}
