package foreign_test

import (
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
)

const pole = "CartPole-v1"

func TestMonitorsAreMergedOnlyAsOneRunsEnvironments(t *testing.T) {
	seeds := files{"ppo/seed1.monitor.csv": monitor(pole, 1, 100), "ppo/seed2.monitor.csv": monitor(pole, 1000, 300), "ppo/seed3.monitor.csv": monitor(pole, 1, 500)}
	threeRuns := []string{"ppo CartPole-v1 1: 100 at 10000", "ppo CartPole-v1 2: 300 at 10000", "ppo CartPole-v1 3: 500 at 10000"}
	together := files{"PPO_1/0.monitor.csv": monitor(pole, 1, 100), "PPO_1/1.monitor.csv": monitor(pole, 1, 300)}
	inTurn := files{"ppo/0.monitor.csv": monitor(pole, 1, 100), "ppo/1.monitor.csv": monitor(pole, 1000, 300)}
	twoGames := files{"PPO_1/x.monitor.csv": monitor(pole, 1, 400), "PPO_1/y.monitor.csv": monitor("Acrobot-v1", 1, -100)}
	envs, runs := source.Request{Monitors: "envs"}, source.Request{Monitors: "runs"}
	checkReadings(t, map[string]reading{
		"seeds":       {files: seeds, runs: threeRuns, readAs: "r in seed1.monitor.csv: training's mean over the last fiftieth of the steps; steps are the sum of l"},
		"seeds named": {files: seeds, paths: []string{"logs/ppo/seed1.monitor.csv", "logs/ppo/seed2.monitor.csv", "logs/ppo/seed3.monitor.csv"}, runs: threeRuns},
		"algorithms": {
			files: files{"a2c.monitor.csv": monitor(pole, 1, 100), "ppo.monitor.csv": monitor(pole, 1, 300)},
			runs:  []string{"a2c CartPole-v1 a2c: 100 at 10000", "ppo CartPole-v1 ppo: 300 at 10000"},
		},
		"environments":       {files: together, runs: []string{"PPO CartPole-v1 1: 200 at 20000"}},
		"environments named": {files: together, paths: []string{"logs/PPO_1/1.monitor.csv", "logs/PPO_1/0.monitor.csv", "logs"}, runs: []string{"PPO CartPole-v1 1: 200 at 20000"}},
		"in turn":            {files: inTurn, refusal: "did not start together, as one run's environments do; --monitors runs"},
		"in turn, as runs":   {files: inTurn, request: runs, runs: []string{"ppo CartPole-v1 0: 100 at 10000", "ppo CartPole-v1 1: 300 at 10000"}},
		"in turn, as one":    {files: inTurn, request: envs, runs: []string{"ppo CartPole-v1 ppo: 300 at 20000"}},
		"other names":        {files: files{"a/x.monitor.csv": monitor(pole, 1, 1), "a/y.monitor.csv": monitor(pole, 1, 2)}, refusal: "are not numbered"},
		"two games":          {files: twoGames, refusal: "played Acrobot-v1, CartPole-v1; --monitors runs"},
		"two games, as one":  {files: twoGames, request: envs, refusal: "played Acrobot-v1, CartPole-v1"},
		"two games, as runs": {files: twoGames, request: runs, runs: []string{"x CartPole-v1 1: 400 at 10000", "y Acrobot-v1 1: -100 at 10000"}},
		"an evaluation's": {
			files: files{"PPO_1/train.monitor.csv": monitor(pole, 1, 20), "PPO_1/eval.monitor.csv": monitor(pole, 1, 500)},
			runs:  []string{"PPO CartPole-v1 1: 20 at 10000"}, warning: "eval.monitor.csv is left out",
		},
		"an evaluation's, in a folder": {
			files: files{"PPO_1/train/monitor.csv": monitor(pole, 1, 20), "PPO_1/eval/monitor.csv": monitor(pole, 1, 500)},
			runs:  []string{"PPO CartPole-v1 1: 20 at 10000"}, warning: "eval/monitor.csv is left out",
		},
		"evaluations in a folder": {
			files: files{"PPO_1/monitor.csv": monitor(pole, 1, 20), "PPO_1/eval/evaluations.npz": npz(t, 5, 7)}, runs: []string{"PPO CartPole-v1 1: 7 at 2000"},
		},
		"seeds beside one table": {
			files:   files{"a/seed1.monitor.csv": monitor(pole, 1, 1), "a/seed2.monitor.csv": monitor(pole, 1, 2), "a/progress.csv": progress(3)},
			refusal: "name the files to read",
		},
		"other files of that name": {
			files: files{"PPO_1/train_monitor.csv": monitor(pole, 1, 20), "PPO_1/gpu_monitor.csv": "load,heat\n1,2\n"}, runs: []string{"PPO CartPole-v1 1: 20 at 10000"},
		},
		"a flag without effect": {files: files{"a/monitor.csv": monitor(pole, 1, 1)}, request: runs, refusal: "--monitors has no effect"},
	})
}

func TestAMonitorsRowsAreInOrder(t *testing.T) {
	const path = "ppo/CartPole-v1_1/monitor.csv"
	continued := []string{"ppo CartPole-v1 1: 400 at 14000"}
	checkReadings(t, map[string]reading{
		"appended":          {files: files{path: monitor(pole, 1, 100) + episodes(40, 400)}, runs: continued, readAs: "whose clock begins again"},
		"with a new header": {files: files{path: monitor(pole, 1, 100) + monitor(pole, 500, 400)}, runs: []string{"ppo CartPole-v1 1: 400 at 20000"}},
		"with another game": {files: files{path: monitor(pole, 1, 100) + monitor("Acrobot-v1", 500, 400)}, refusal: "give each game a file"},
		"headless":          {files: files{path: episodes(100, 100) + episodes(40, 400)}, runs: continued},
		"headless, with more columns": {
			files: files{path: "1,100,1.5,True\n2,100,2.5,False\n3,1"}, runs: []string{"ppo CartPole-v1 1: 2 at 200"}, warning: "line 3 is no whole row",
		},
		"a return rubbed out": {files: files{path: "1,100,1.5\n,100,2.5\n3,100,3.5\n"}, runs: []string{"ppo CartPole-v1 1: 3 at 300"}, warning: "line 2 is no whole row"},
		"zeros at the end":    {files: files{path: monitor(pole, 1, 100) + strings.Repeat("\x00", 5000)}, runs: []string{"ppo CartPole-v1 1: 100 at 10000"}},
		"two environments": {
			files: files{"PPO_1/0.monitor.csv": monitor(pole, 1, 1) + episodes(40, 300), "PPO_1/1.monitor.csv": monitor(pole, 1, 1) + episodes(40, 500)},
			runs:  []string{"PPO CartPole-v1 1: 400 at 28000"},
		},
	})
}

func TestAMonitorsFramesAreCountedAsSteps(t *testing.T) {
	const ale, noSkip = "ALE/Breakout-v5", "BreakoutNoFrameskip-v4"
	logged := func(step string) string { return "time/total_timesteps,rollout/ep_rew_mean\n" + step + ",9\n" }
	at := func(step string) []string { return []string{"PPO atari:breakout 1: 2 at " + step} }
	checkReadings(t, map[string]reading{
		"make_atari_env":           {files: files{"PPO_1/0.monitor.csv": monitor(noSkip, 1, 2)}, runs: at("2500"), readAs: "divided by 4"},
		"make_atari_env, on v5":    {files: files{"PPO_1/0.monitor.csv": monitor(ale, 1, 2)}, runs: at("2500"), readAs: "divided by 4"},
		"unfinished episodes":      {files: files{"PPO_1/0.monitor.csv": monitor(ale, 1, 2), "PPO_1/progress.csv": logged("2560")}, runs: at("2560")},
		"frames of resets":         {files: files{"PPO_1/0.monitor.csv": monitor(ale, 1, 2), "PPO_1/progress.csv": logged("2400")}, runs: at("2400")},
		"outside the skip":         {files: files{"PPO_1/0.monitor.csv": monitor(noSkip, 1, 2), "PPO_1/progress.csv": logged("10040")}, runs: at("10040")},
		"a logger without returns": {files: files{"PPO_1/monitor.csv": monitor(noSkip, 1, 2), "PPO_1/progress.csv": "time/total_timesteps,time/fps\n10040,9\n"}, runs: at("10040")},
		"placed by hand":           {files: files{"PPO_1/monitor.csv": monitor(noSkip, 1, 2)}, refusal: "--assume frame-skip=4"},
		"placed by hand, outside":  {files: files{"PPO_1/monitor.csv": monitor(noSkip, 1, 2)}, request: assuming("frame-skip", "1"), runs: at("10000")},
		"no number":                {files: files{"PPO_1/monitor.csv": monitor(noSkip, 1, 2)}, request: assuming("frame-skip", "x"), refusal: "whole number"},
		"without an id": {
			files: files{"PPO_1/monitor.csv": monitor("None", 1, 2)}, runs: at("2500"),
			request: source.Request{Assumed: map[string]string{"game": "Breakout", "frame-skip": "4"}},
		},
		"headless": {files: files{"PPO/Breakout_1/0.monitor.csv": episodes(100, 2)}, runs: at("2500")},
		"another game's skip": {
			files: files{"PPO_1/0.monitor.csv": monitor("CarRacing-v3", 1, 2), "PPO_1/progress.csv": logged("5020")}, runs: []string{"PPO CarRacing-v3 1: 2 at 5020"},
		},
		"a monitor of the last job only": {
			files: files{"PPO_1/0.monitor.csv": monitor(pole, 1, 2), "PPO_1/progress.csv": logged("50000")}, runs: []string{"PPO CartPole-v1 1: 9 at 50000"},
		},
	})
}

func FuzzLogs(f *testing.F) {
	f.Add(monitor(pole, 1, 2)[:90], progress(1, 2), "PPO_1")
	f.Add("1,2,3.5\n", "eprewmean,misc/total_timesteps\nnan,1\n2,2\n", "bigfish_hard/240101-120000/seed_1")
	f.Fuzz(func(t *testing.T, monitor, progress, folder string) {
		folder = strings.NewReplacer("..", "", "\x00", "").Replace(folder[:min(len(folder), 100)])
		inTree(t, files{"CartPole-v1/" + folder + "/monitor.csv": monitor, "Acrobot-v1/" + folder + "/progress.csv": progress})
		runs, _, _ := report.Load([]string{"logs"}, source.Request{})
		for i, line := range summaries(runs) {
			if strings.Contains(line, "despite") || strings.Contains(line, ": NaN at") || runs[i].Label == "" || runs[i].ReadAs == "" {
				t.Errorf("got %s", line)
			}
		}
	})
}
