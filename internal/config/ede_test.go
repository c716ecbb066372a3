package config

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/pflag"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/agents"
	"github.com/dqn/dqn/setting"
)

func TestTheEDETrainersCommandLinesMeanOurs(t *testing.T) {
	const qr = "--preset paper --head qr --double=false "
	for theirs, ours := range map[string]string{
		"--algo=rainbow --env_name=bigfish --qrdqn=True --qrdqn_bootstrap=True --n_ensemble=5 --ucb_c=30 " +
			"--diff_epsilon_schedule=True --diff_eps_schedule_base=0.6 --diff_eps_schedule_exp=7": "--preset ede",
		"--qrdqn=True --eps_z=True --eps_z_n=10000 --eps_z_mu=2":         qr + "--explore epsilon-z",
		"--qrdqn=True --eps_z=True --eps_z_n=50 --eps_z_mu=3":            qr + "--explore epsilon-z --epsilon-z-longest 50 --epsilon-z-exponent 3",
		"--qrdqn=True --noisy_layers=True":                               qr + "--noisy --explore greedy",
		"--qrdqn=True --diff_epsilon_schedule=True":                      qr + "--explore per-actor",
		"--qrdqn=True --qrdqn_bootstrap=True --thompson_sampling=True":   qr + "--ensemble 5 --explore thompson --ucb-c 50",
		"--qrdqn=True --double_qrdqn=True":                               "--preset paper --head qr",
		"--c51=True --PER=True --autodrq=True --drq=False --qrdqn=False": "--preset paper --head c51 --c51-min 0 --per --augment auto",

		// That trainer's own defaults, where they are not the preset's.
		"--qrdqn=True --qrdqn_bootstrap=True":              qr + "--ensemble 5 --explore ucb --ucb-c 50",
		"--preset ede --qrdqn=True --qrdqn_bootstrap=True": "--preset ede",
		"--preset ede --diff_epsilon_schedule=False":       "--preset ede --explore-per-actor=false",
		"--train_freq=8":     "--preset paper --train-every 512 --target-every 256k",
		"--num_processes=16": "--preset paper --num-envs 16 --warmup-steps 32k --train-every 16 --epsilon-steps 128k",
		"--c51=True --V_min=-5 --V_max=5 --atoms=21 --norm_clip=2 --adam_eps=1e-5 --end_eps=0.2 --eval_eps=0": "--preset paper " +
			"--head c51 --c51-min -5 --c51-max 5 --c51-atoms 21 --max-grad-norm 2 --adam-epsilon 1e-5 --epsilon-end 0.2 --eval-epsilon 0",
		"--adam_eps=1e-5": "--adam-epsilon 1e-5",
		"--algo=dqn --PER=True --alpha=0.7 --beta=0.4 --hidden_size=256 --no_ret_normalization=True --tau=5e-3 --arch=large": "--preset paper " +
			"--per --per-exponent 0.7 --head-width 256 --reward raw",
		"--algo=rainbow --env_name=leaper --qrdqn=True --qrdqn_bootstrap=True --seed=4 --n_ensemble=3 --qrdqn_always_train_feat=False " +
			"--record_td_error=True --exp_name=trial_seed_4 --custom_name=trial --log_dir=logs/trial --wandb=True": qr +
			"--env leaper --seed 4 --ensemble 3 --explore ucb --ucb-c 50",

		"--env_name=maze --distribution_mode=hard --T_max=25e6 --num_train_seeds=500 --base_seed=9 --memory_capacity=50000": "--preset paper " +
			"--env maze --mode hard --num-levels 500 --start-level 9 --replay-capacity 50k",
		"--num_processes=16 --start_timesteps=2000 --reset_interval=100000 --eps_decay_period=8000 --train_freq=4 --target_update=1000": "--preset paper " +
			"--num-envs 16 --warmup-steps 32k --reset-every 1.6M --epsilon-steps 128k --train-every 64 --target-every 4k",
		"--reset_interval=-1 --start_timesteps=10":               "--preset paper --warmup-steps 640",
		"--preset rainbow --env atari:pong --start_timesteps=10": "--preset rainbow --env atari:pong --warmup-steps 80",
		"--preset quick --start_timesteps=10":                    "--preset quick --warmup-steps 320",
		"--start_timesteps=10 --warmup-steps 7":                  "--preset paper --warmup-steps 7",
		"--level_replay_strategy=one_step_td_error --level_replay_score_transform=power --level_replay_temperature=0.3 " +
			"--level_replay_rho=0.5 --staleness_coef=0.2": "--preset paper --level-sampler plr --plr-score td-error " +
			"--plr-transform power --plr-temperature 0.3 --plr-min-seen 0.5 --plr-staleness 0.2",
	} {
		c, warnings, err := resolve(theirs)
		if err != nil || len(warnings) > 0 {
			t.Errorf("%s gave %v and %q", theirs, err, warnings)
		} else if diff := cmp.Diff(mustResolve(t, ours).Learning(), c.Learning()); diff != "" {
			t.Errorf("%s (-want +got):\n%s", theirs, diff)
		}
	}
}

func TestEachConversionIsToldAndEachClashRefused(t *testing.T) {
	notes := strings.Join(mustResolve(t, "--eval_freq=1000 --save_model=True --train_freq=8 --wandb=True --use_wbb=False").Notes, "\n")
	for _, want := range []string{
		"--preset paper", "--eval-freq 1000 means --eval-every 64000", "nothing to switch on",
		"default is --target-every 256000", "that is learnt: --use-wbb False, --wandb True",
	} {
		if !strings.Contains(notes, want) {
			t.Errorf("no %q in %q", want, notes)
		}
	}
	for line, want := range map[string]string{
		"--qrdqn=True --c51=True":              "both set --head",
		"--algo ppo":                           "--algo ppo must be dqn or rainbow",
		"--algo dqn --agent ppo":               "contradicts --agent ppo",
		"--agent ppo --start_timesteps=10":     "--warmup-steps 640 is a setting of --agent dqn",
		"--preset ede --qrdqn=False":           "cannot undo --head qr",
		"--preset ede --qrdqn_bootstrap=False": "cannot undo --ensemble 5",
		"--save_model=banana":                  "must be true or false",
		"--train_freq=":                        "is not a whole number",
		"--alpha=0.7":                          `no setting is called "alpha"; did you mean per-exponent?`,
		"--env_name=maze --use_wbb=True --wandb=True --anchor_loss=0.1 --atc=True": "as they ask: --anchor-loss 0.1, --atc True, --use-wbb True;",
		"--qrdqn=Maybe":                          "must be true or false",
		"--level_replay_strategy=policy_entropy": "must be one of random",
	} {
		if _, _, err := resolve(line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", line, err)
		}
	}
}

func TestMaxGradNormWarnsThatTheEDETrainerIgnoresIt(t *testing.T) {
	for line, want := range map[string]float64{"--env_name=maze --max_grad_norm=0.5": 0.5, "--env_name=maze --norm_clip=3 --max_grad_norm=0.5": 3} {
		c, warnings, err := resolve(line)
		if err != nil || c.Stored()["max-grad-norm"] != want || len(warnings) != 1 || !strings.Contains(warnings[0], "ignore") {
			t.Errorf("%s gives %q, %v", line, warnings, err)
		}
	}
}

func TestAResearchersSettingGoesBeforeAnAliasWithACommonName(t *testing.T) {
	var alpha float64
	k, err := NewCatalog(agents.Builtin().With(agent.Extensions{Hooks: []agent.Component[agent.Hook]{{
		Name: "mine",
		Declare: func(set *setting.Set) func(agent.Run) (agent.Hook, error) {
			set.Float(&alpha, "alpha", "1", setting.Positive, "")
			return func(agent.Run) (agent.Hook, error) { return nil, nil }
		},
	}}}))
	if err != nil {
		t.Fatal(err)
	}
	k.TrainingFlags(pflag.NewFlagSet("", pflag.ContinueOnError)) // which panics on a name that is defined twice
	_, _, err = k.Resolve([]Assignment{{Key: "env_name", Text: "maze"}, {Key: "hooks", Text: "mine"}, {Key: "alpha", Text: "7"}})
	if err != nil || alpha != 7 {
		t.Errorf("alpha is %v, %v", alpha, err)
	}
}
