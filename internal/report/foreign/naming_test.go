package foreign_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/report/source"
)

// folders returns a run in each folder. The first scores 1, the second 2, and so on.
func folders(paths ...string) files {
	tree := files{}
	for i, path := range paths {
		tree[path+eventsName] = evaluated(float64(i + 1))
	}
	return tree
}

// named returns what [folders] gives, from each run's label, game and seed.
func named(names ...string) (runs []string) {
	for i, name := range names {
		runs = append(runs, fmt.Sprintf("%s: %d at 1000", name, i+1))
	}
	return runs
}

func TestWhatAFoldersNameSays(t *testing.T) {
	cases := map[string]reading{}
	for path, want := range map[string]string{
		"dqn/CartPole-v1_2":   "dqn CartPole-v1 2",
		"CartPole-v1/DQN_2":   "DQN CartPole-v1 2",
		"sac/Pong/seed-4":     "sac atari:pong 4",
		"ppo/bigfish_0":       "ppo bigfish 0",
		"ppo/ALE-Pong-v5_1":   "ppo atari:pong 1",
		"ppo-CartPole-v1/3":   "ppo CartPole-v1 3",
		"Mine_Hopper-v4_s3":   "Mine Hopper-v4 3",
		"mine-MyEnv-v0/run2":  "mine MyEnv-v0 2",
		"ppo_point_maze-v0/1": "ppo point_maze-v0 1",

		"ppo/MiniGrid-Empty-5x5-v0_1":      "ppo MiniGrid-Empty-5x5-v0 1",
		"ppo/MinAtar-Breakout-v1_1":        "ppo MinAtar-Breakout-v1 1",
		"CartPole-v1/ppo-v2/seed1":         "ppo-v2 CartPole-v1 1",
		"CartPole-v1/sweep-v2/seed1":       "sweep-v2 CartPole-v1 1",
		"CartPole-v1/ppo_seed7_big":        "ppo_big CartPole-v1 7",
		"CartPole-v1/seed_7/PPO_1":         "PPO CartPole-v1 7",
		"CartPole-v1/dqn/seed_1712345678":  "dqn CartPole-v1 1712345678",
		"CartPole-v1/dqn/lr1e-3/big/seed1": "big CartPole-v1 1",
		"ALE/Pong-v5__c51__3__1700000000":  "c51 atari:pong 3",

		"starpilot/ppo/hard-1":                              "ppo starpilot/hard 1",
		"hard/starpilot/ppo/1":                              "ppo starpilot/hard 1",
		"ppo_starpilot_hard_2":                              "ppo starpilot/hard 2",
		"ppo/mode=hard/maze/1":                              "ppo maze/hard 1",
		"CartPole-v1/dqn_hard/1":                            "dqn_hard CartPole-v1 1",
		"maze/easy_exploration/1":                           "easy_exploration maze 1",
		"Ant-v5/sac/0/240101-120000":                        "sac Ant-v5 0",
		"Ant-v5/sac/0/2024-01-01/12-00-00":                  "sac Ant-v5 0",
		"Ant-v5/sac/2024-01-01T12:00:00/5":                  "sac Ant-v5 5",
		"Ant-v5/sac_20240101_1200":                          "sac Ant-v5 20240101_1200",
		"sac/Ant-v5_1_0f8fad5b-d9cb-469f-a165-70867728950e": "sac Ant-v5 1",
	} {
		cases[strings.ReplaceAll(path, "_", "")] = reading{files: folders(path), runs: named(want)}
	}
	checkReadings(t, cases)
}

func TestAGameOrModeInDoubt(t *testing.T) {
	checkReadings(t, map[string]reading{
		"two games":         {files: folders("maze/CartPole-v1/PPO_1"), refusal: "names the games CartPole-v1, maze; choose with --assume game=NAME"},
		"two games, chosen": {files: folders("maze/CartPole-v1/PPO_1"), request: assuming("game", "CartPole-v1"), runs: named("PPO CartPole-v1 1")},
		"part of a name":    {files: folders("point_maze/PPO_1"), warning: "--assume game=NAME"},
		"assumed for those without": {
			files: folders("Pong/DQN_1", "bare/PPO_1"), request: assuming("game", "Seaquest"), runs: named("DQN atari:pong 1", "PPO atari:seaquest 1"),
		},
		"a mode or a setting":  {files: folders("maze/hard_update/1"), refusal: "--assume mode=hard or --assume mode=easy"},
		"a mode, assumed":      {files: folders("maze/hard_update/1"), request: assuming("mode", "easy"), runs: named("hard_update maze 1")},
		"no mode":              {files: folders("maze/ppo/1"), runs: named("ppo maze 1"), readAs: "mode assumed", warning: "--assume mode=hard"},
		"a table's mode":       {files: files{"ppo_hard.csv": "game,score\nmaze,6"}, paths: []string{"logs/ppo_hard.csv"}, refusal: "--assume mode=hard"},
		"a pattern":            {files: folders("mine_maze_hard/7/x"), request: source.Request{Folders: "{algorithm}_{game}_{mode}/{seed}/*"}, runs: named("mine maze/hard 7")},
		"a pattern's mode":     {files: folders("maze/hrad"), request: source.Request{Folders: "{game}/{mode}"}, refusal: "maze has no mode hrad"},
		"a mistyped pattern":   {files: folders("maze/1"), request: source.Request{Folders: "{gaem}/*"}, refusal: "{gaem} is not one of"},
		"a pattern that fails": {files: folders("maze/1"), request: source.Request{Folders: "x/{game}"}, refusal: "--folders has no effect"},
	})
}

func TestExperimentsStayApart(t *testing.T) {
	const game = " CartPole-v1 "
	numbered, batches := folders("Pong/0/PPO_1", "Pong/1/PPO_1"), folders("Pong/batch_128", "Pong/batch_64")
	rerun := folders("Pong-v5__dqn__1__1700000001", "Pong-v5__dqn__1__1700000002")
	twoTables := files{"a.csv": "algorithm,game,run,score\nx,maze,0,6", "b.csv": "algorithm,game,run,score\nx,maze,0,7"}
	zoo := func(rate string) string {
		return "!!python/object/apply:collections.OrderedDict\n- - - gamma\n    - 0.99\n  - - learning_rate\n    - " + rate + "\n"
	}
	checkReadings(t, map[string]reading{
		"other numbers": {files: folders("CartPole-v1/high/PPO_1", "CartPole-v1/low/PPO_2"), runs: named("high"+game+"1", "low"+game+"2")},
		"one number":    {files: folders("CartPole-v1/high/PPO_1", "CartPole-v1/low/PPO_1"), runs: named("high"+game+"1", "low"+game+"1")},
		"pooled": {
			files: folders("Pong/high/PPO_1", "Pong/low/PPO_1"), request: assuming("algorithm", "x"),
			runs: named("x atari:pong logs/Pong/high/PPO_1", "x atari:pong logs/Pong/low/PPO_1"),
		},
		"beside another algorithm": {
			files: folders("new/a2c/CartPole-v1_1", "new/ppo/CartPole-v1_1", "old/ppo/CartPole-v1_1"), runs: named("a2c"+game+"1", "new/ppo"+game+"1", "old/ppo"+game+"1"),
		},
		"far above": {
			files: folders("a/x/y/ppo/CartPole-v1_1", "b/x/y/ppo/CartPole-v1_2"), paths: []string{"logs/a/x/y/ppo", "logs/b/x/y/ppo"}, runs: named("a"+game+"1", "b"+game+"2"),
		},
		"numbered settings":         {files: folders("Pong/lr_1/PPO_1", "Pong/lr_2/PPO_1"), runs: named("lr_1 atari:pong 1", "lr_2 atari:pong 1")},
		"sorted by game":            {files: folders("a/ppo/Acrobot-v1_1", "b/ppo/CartPole-v1_1"), runs: named("ppo Acrobot-v1 1", "ppo"+game+"1")},
		"algorithms on other games": {files: folders("a2c/big/Acrobot-v1_1", "ppo/big/CartPole-v1_1"), runs: named("a2c Acrobot-v1 1", "ppo"+game+"1")},
		"the monitor's game": {
			files: files{"a2c-CartPole-v1/0.monitor.csv": monitor(pole, 1, 200), "ppo-CartPole-v1/0.monitor.csv": monitor(pole, 1, 480)},
			runs:  []string{"a2c CartPole-v1 a2c-CartPole-v1: 200 at 10000", "ppo CartPole-v1 ppo-CartPole-v1: 480 at 10000"},
		},
		"dates": {files: folders("CartPole-v1/dqn/0/240101-120000", "CartPole-v1/dqn/1/240102-120000"), runs: named("dqn"+game+"0", "dqn"+game+"1")},

		"seeds or settings above": {files: numbered, refusal: "may be seeds or settings; say what the names mean with --folders"},
		"seeds above":             {files: numbered, request: source.Request{Folders: "{game}/{seed}/{algorithm}_*"}, runs: named("PPO atari:pong 0", "PPO atari:pong 1")},
		"seeds or settings":       {files: batches, refusal: "may be seeds or settings"},
		"settings": {
			files: batches, request: source.Request{Folders: "{algorithm}"}, runs: named("batch_128 atari:pong logs/Pong/batch_128", "batch_64 atari:pong logs/Pong/batch_64"),
		},
		"counted runs":         {files: folders("Pong/mine_1", "Pong/mine_2"), runs: named("mine atari:pong 1", "mine atari:pong 2")},
		"an algorithm's seeds": {files: folders("Pong/ppo/123", "Pong/ppo/42"), runs: named("ppo atari:pong 123", "ppo atari:pong 42")},
		"one seed twice":       {files: rerun, refusal: "are both seed 1 of dqn on atari:pong; --restarts last"},
		"the later of the two": {files: rerun, request: source.Request{Restarts: "last"}, runs: []string{"dqn atari:pong 1: 2 at 1000"}},

		"CleanRL's settings": {
			files: files{
				"Pong-v5__dqn__1__1700000001" + eventsName: hyperparameters("|seed|1|\n|gamma|0.9|\n|tau|1|") + evaluated(1),
				"Pong-v5__dqn__2__1700000002" + eventsName: hyperparameters("|seed|2|\n|gamma|0.9|\n|tau|1|") + evaluated(2),
				"Pong-v5__dqn__1__1700000003" + eventsName: hyperparameters("|seed|1|\n|gamma|0.99|\n|tau|1|") + evaluated(3),
			},
			runs: named("dqn (gamma=0.9) atari:pong 1", "dqn (gamma=0.9) atari:pong 2", "dqn (gamma=0.99) atari:pong 1"),
		},
		"the Zoo's settings": {
			files: files{
				"ppo/Ant-v5_1/progress.csv": progress(1), "ppo/Ant-v5_1/Ant-v5/config.yml": zoo("0.001"),
				"ppo/Ant-v5_2/progress.csv": progress(2), "ppo/Ant-v5_2/Ant-v5/config.yml": zoo("lin_0.01"),
			},
			runs: named("ppo (learning_rate=0.001) Ant-v5 1", "ppo (learning_rate=lin_0.01) Ant-v5 2"),
		},
		"one run in two tables": {files: twoTables, paths: []string{"logs/a.csv", "logs/b.csv"}, refusal: "give run 0 of x on maze different scores"},
		"two runs in two tables": {
			files: twoTables, paths: []string{"logs/a.csv", "logs/b.csv"}, request: source.Request{Restarts: "runs"},
			runs: []string{"x maze logs/a.csv:2: 6 at 0", "x maze logs/b.csv:2: 7 at 0"},
		},
		"tables of one name": {
			files: files{"a/scores.csv": "game,run,score\nmaze,0,6", "b/scores.csv": "game,run,score\nmaze,0,7"}, paths: []string{"logs/a/scores.csv", "logs/b/scores.csv"},
			runs: []string{"a maze 0: 6 at 0", "b maze 0: 7 at 0"},
		},
	})
}

func TestARunThatWasLoggedTwiceCountsOnce(t *testing.T) {
	zoo := files{
		"dqn/CartPole-v1_1/evaluations.npz": npz(t, 10.1, 100.1), "TB/CartPole-v1/DQN_2" + eventsName: evaluated(10.1, 100.1),
		"dqn/CartPole-v1_2/evaluations.npz": npz(t, 500, 500), "TB/CartPole-v1/DQN_1" + eventsName: evaluated(500, 500),
		"dqn/CartPole-v1_3/evaluations.npz": npz(t, 500, 500), "TB/CartPole-v1/DQN_3" + eventsName: evaluated(500, 500),
	}
	three := []string{"dqn CartPole-v1 1: 100.1 at 2000", "dqn CartPole-v1 2: 500 at 2000", "dqn CartPole-v1 3: 500 at 2000"}
	unevaluated := files{"dqn/CartPole-v1_1/0.monitor.csv": monitor(pole, 1, 2), "TB/CartPole-v1/DQN_1" + eventsName: scalars("rollout/ep_rew_mean", 2)}
	checkReadings(t, map[string]reading{
		"the Zoo":         {files: zoo, runs: three, readAs: "also logged in logs/TB/CartPole-v1/DQN_1", warning: "count as one run"},
		"the Zoo, pooled": {files: zoo, request: assuming("algorithm", "dqn"), runs: three},
		"unflushed events": {
			files: files{"mine/Ant-v5_1/evaluations.npz": npz(t, 1, 2, 3, 4, 5, 6), "TB/Ant-v5/SAC_1" + eventsName: evaluated(1, 2, 3, 4, 5)},
			runs:  []string{"mine Ant-v5 1: 6 at 6000"},
		},
		"one seed, run twice": {
			files: files{"Ant-v5/SAC_1/progress.csv": progress(1, 2, 3, 4, 5), "Ant-v5/SAC_2/progress.csv": progress(1, 2, 3, 4, 5)}, runs: []string{"SAC Ant-v5 1: 5 at 5000"},
		},
		"flat curves of two algorithms": {
			files: files{"a2c/MountainCar-v0_1/evaluations.npz": npz(t, -200, -200), "MountainCar-v0/PPO_1" + eventsName: evaluated(-200, -200)},
			runs:  []string{"PPO MountainCar-v0 1: -200 at 2000", "a2c MountainCar-v0 1: -200 at 2000"},
		},
		"nothing to match by": {files: unevaluated, request: assuming("algorithm", "dqn"), refusal: "give only one of the two trees"},
	})
}
