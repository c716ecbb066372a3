package foreign_test

import (
	"math"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/report/source"
)

const run = "ppo/CartPole-v1_1"

func scored(text string) []string { return []string{"ppo CartPole-v1 1: " + text} }

func TestLoggersTables(t *testing.T) {
	const path, own = run + "/progress.csv", "frames,my_test_return\n10,1\n20,7\n"
	checkReadings(t, map[string]reading{
		"Baselines": {
			files: files{path: "eplenmean,eprewmean,misc/serial_timesteps,misc/total_timesteps\nnan,nan,1,100\n9,4,2,200\n9,5,3,300\n"},
			runs:  scored("5 at 300"), readAs: "eprewmean in progress.csv: training's mean over the last fiftieth of the steps; steps from misc/total_timesteps",
		},
		"Baselines, evaluated": {files: files{path: "eprewmean,eval_eprewmean,misc/total_timesteps\n4,3,200\n"}, runs: scored("3 at 200")},
		"RLlib":                {files: files{path: "episode_reward_max,episode_reward_mean,timesteps_total\n9,5,4000\n"}, runs: scored("5 at 4000")},
		"Spinning Up":          {files: files{run + "/progress.txt": "Epoch\tAverageEpRet\tAverageTestEpRet\tTotalEnvInteracts\n1\t4\t6\t4000\n"}, runs: scored("6 at 4000")},
		"unknown":              {files: files{path: own}, warning: "--column step=NAME and --column score=NAME"},
		"without a return":     {files: files{path: "time/total_timesteps,loss\n1,2\n"}, warning: "the header lacks return"},
		"columns named": {
			files: files{path: own}, request: source.Request{Columns: map[string]string{"step": "frames", "score": "my_test_return"}},
			runs: scored("7 at 20"), readAs: "the last evaluation",
		},
		"unknown beside a monitor": {files: files{path: own, run + "/monitor.csv": monitor(pole, 1, 2)}, runs: scored("2 at 10000"), warning: "progress.csv: found no header"},
		"a table of scores":        {files: files{"progress.csv": "algorithm,game,run,steps,score\na,maze,0,5,6\n"}, paths: []string{"logs/progress.csv"}, runs: []string{"a maze 0: 6 at 5"}},
		"cut short":                {files: files{path: "eprewmean,misc/total_timesteps,fps\n4,200,9\n5,30"}, runs: scored("4 at 200"), warning: "line 3 is no whole row"},
		"a table of scores, found": {files: files{path: "algorithm,steps,score\na,5,6\nb,6,7\n"}, warning: "read only if it is named"},
		"only tables":              {files: files{"scores.csv": "game,score\nmaze,6\n"}, warning: "a table is read only if it is named"},
	})
}

func TestARunWhoseLastValueIsNaNHasFailed(t *testing.T) {
	nan, failed := math.NaN(), scored("failed at 3000")
	checkReadings(t, map[string]reading{
		"progress":  {files: files{run + "/progress.csv": strings.ToLower(progress(10, 400, nan))}, runs: failed},
		"npz":       {files: files{run + "/evaluations.npz": npz(t, 10, 400, nan)}, runs: failed},
		"events":    {files: files{run + eventsName: evaluated(10, 400, math.Inf(-1))}, runs: failed},
		"monitor":   {files: files{run + "/monitor.csv": "10,1000,1\n400,1000,2\nnan,1000,3\n"}, runs: failed},
		"recovered": {files: files{run + "/evaluations.npz": npz(t, 10, nan, 400)}, runs: scored("400 at 3000"), warning: "NaN or infinite at 1 of its 3 points"},
	})
}

func TestATagIsAnEvaluationOnlyByAWholeWord(t *testing.T) {
	cases := map[string]reading{}
	for readAs, tags := range map[string][]string{
		"training's mean": {"latest_return", "retrieval/reward", "charts/greatest", "value"},
		"last evaluation": {"test/return", "AverageTestEpRet", "eval_eprewmean", "Evaluation/Return", "val/score"},
	} {
		for _, tag := range tags {
			cases[tag] = reading{files: files{run + eventsName: scalars(tag, 1, 2)}, request: source.Request{Tag: tag}, runs: scored("2 at 2000"), readAs: readAs}
		}
	}
	checkReadings(t, cases)
}

func TestCleanRLsEvaluationIsTheMeanOfItsEpisodes(t *testing.T) {
	const tag = "eval/episodic_return"
	tree := files{run + eventsName: scalars("charts/episodic_return", 1, 2) + scalar(0, tag, 10) + scalar(1, tag, 30)}
	checkReadings(t, map[string]reading{"tag": {files: tree, request: source.Request{Tag: tag}, runs: scored("20 at 2000")}})
}

func TestADamagedTailCostsNoRun(t *testing.T) {
	zeros := strings.Repeat("\x00", 4096)
	checkReadings(t, map[string]reading{
		"zeros":           {files: files{run + eventsName: evaluated(1, 2) + zeros}, runs: scored("2 at 2000"), warning: "damaged"},
		"a file of zeros": {files: files{run + eventsName: evaluated(1, 2), run + eventsName + "1": zeros}, runs: scored("2 at 2000"), warning: "damaged"},
	})
}

func TestStepsThatBeginAgain(t *testing.T) {
	twoFiles := files{run + eventsName: evaluated(1, 2, 3), run + eventsName + "1": evaluated(4, 5)}
	oneFile := files{run + eventsName: evaluated(1, 2, 3) + evaluated(4, 5)}
	oneTable := files{run + "/progress.csv": progress(1, 2, 3) + progress(4, 5)}
	cases := map[string]reading{
		"resumed": {
			files: files{run + eventsName: evaluated(1, 2, 3), run + eventsName + "1": scalar(2000, "eval/mean_reward", 7)},
			runs:  scored("7 at 2000"), warning: "replaces",
		},
		"continued": {files: files{run + eventsName: evaluated(1), run + eventsName + "1": scalar(2000, "eval/mean_reward", 7)}, runs: scored("7 at 2000")},
		"a little out of order": {
			files: files{run + eventsName: scalars("charts/episodic_return", 1, 2, 3) + scalar(2990, "charts/episodic_return", 5)}, runs: scored("4 at 3000"),
		},
	}
	for name, tree := range map[string]files{"two files": twoFiles, "one file": oneFile, "one table": oneTable} {
		cases[name] = reading{files: tree, refusal: "the steps start 2 times from the beginning; --restarts"}
		cases[name+", last"] = reading{files: tree, request: source.Request{Restarts: "last"}, runs: scored("5 at 2000"), readAs: "the last of 2 starts"}
		cases[name+", joined"] = reading{files: tree, request: source.Request{Restarts: "joined"}, runs: scored("5 at 5000")}
		cases[name+", runs"] = reading{files: tree, request: source.Request{Restarts: "runs"}, runs: []string{
			"ppo CartPole-v1 logs/" + run + " (start 1): 3 at 3000", "ppo CartPole-v1 logs/" + run + " (start 2): 5 at 2000",
		}}
	}
	checkReadings(t, cases)
}
