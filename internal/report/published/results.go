package published

import (
	_ "embed"
	"encoding/csv"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Result is one algorithm's published scores on a benchmark.
type Result struct {
	Name   string
	Credit string
	Protocol
	// IQM is that of the normalised final scores of all its games and runs, which means cannot give. It is
	// NaN if it is not known, or if the runs are here to compute it from.
	IQM    float64
	Curves []Curve
}

// Protocol is how a benchmark's games are played and scored.
type Protocol struct {
	// Settings holds the values of dqn's settings that play the games in the same way.
	Settings map[string]string
	// Caveat says how else its scores differ from dqn's, if they do.
	Caveat string
}

// Curve is the returns on a game and split, of one run or as a mean of several. A final score is a
// curve of one point.
type Curve struct {
	Game, Split string // as a log names them
	Runs        int    // behind each point; 1 for a run's own curve
	Points      []Point
}

// Point is a return after some steps. Std is over runs, and NaN for one run.
type Point struct {
	Step        int
	Return, Std float64
}

// Until returns the points up to a step, of which the last is at that step, by linear interpolation. For a step
// outside the curve, the nearest end takes its place.
func (c Curve) Until(step int) []Point {
	next := slices.IndexFunc(c.Points, func(p Point) bool { return p.Step >= step })
	switch {
	case next < 0:
		return c.Points
	case next == 0 || c.Points[next].Step == step:
		return c.Points[:next+1]
	}
	a, b := c.Points[next-1], c.Points[next]
	share := float64(step-a.Step) / float64(b.Step-a.Step)
	return append(slices.Clone(c.Points[:next]), Point{step, a.Return + share*(b.Return-a.Return), a.Std + share*(b.Std-a.Std)})
}

// Names lists the results.
func Names() []string {
	var names []string
	for _, r := range results() {
		names = append(names, r.Name)
	}
	return names
}

// Find returns the result with one of [Names].
func Find(name string) (Result, bool) {
	for _, r := range results() {
		if r.Name == name {
			r.Curves = allCurves()[name]
			return r, true
		}
	}
	return Result{}, false
}

func results() []Result {
	procgen := Protocol{Settings: map[string]string{
		"mode": "easy", "num-levels": "200", "max-episode-steps": "0", "use-backgrounds": "true", "center-agent": "true",
		"paint-vel-info": "false", "restrict-themes": "false", "use-monochrome-assets": "false", "use-generated-assets": "false",
	}}
	openAI, tuned := procgen, procgen
	openAI.Caveat = "its scores are running means of 100 episodes, played during training by sampling the policy"
	tuned.Caveat = "it was tuned for each game"
	atari100k := Protocol{Settings: map[string]string{
		"sticky-actions": "0", "frame-skip": "4", "full-action-space": "false", "max-episode-frames": "108000", "max-episode-steps": "0",
		"mode": "the default", "difficulty": "0",
	}}
	dopamine := Protocol{
		Settings: map[string]string{
			"sticky-actions": "0.25", "frame-skip": "4", "full-action-space": "false", "max-episode-frames": "108000", "max-episode-steps": "0",
			"mode": "the default", "difficulty": "0",
			"life-loss-terminal": "false", "noop-starts": "0",
		},
		Caveat: "its scores are those of training episodes, over the 250,000 steps before",
	}
	const (
		rliable  = "from the runs published with rliable (Agarwal et al. 2021)"
		bbf      = "Schwarzer et al. 2023; from the scores in google-research/google-research, bigger_better_faster"
		baseline = "Castro et al. 2018; from baselines/atari/data of google/dopamine"
	)
	none := math.NaN()
	return []Result{
		{"ppo", "Cobbe et al. 2020; from the logs of openai/train-procgen (MIT licence, © 2019 OpenAI)", openAI, none, nil},
		{"ppo-rliable", "Schulman et al. 2017; " + rliable, procgen, 0.297, nil},
		{"plr", "Jiang, Grefenstette and Rocktäschel 2021; " + rliable, procgen, 0.431, nil},
		{"ucb-drac", "Raileanu et al. 2021; " + rliable, procgen, 0.382, nil},
		{"mixreg", "Wang et al. 2020; " + rliable, procgen, 0.384, nil},
		{"ppg", "Cobbe et al. 2021; " + rliable, procgen, 0.516, nil},
		{"idaac", "Raileanu and Fergus 2021; " + rliable, tuned, 0.585, nil},
		{"drq-eps", "Kostrikov, Yarats and Fergus 2021; " + rliable, atari100k, 0.280, nil},
		{"spr", "Schwarzer et al. 2021; " + rliable, atari100k, 0.337, nil},
		{"bbf-rr2", bbf, atari100k, 0.940, nil},
		{"bbf-rr8", bbf, atari100k, 1.023, nil},
		{"bbf-rr2-no-resets", bbf, atari100k, 0.653, nil},
		{"bbf-rr2-no-spr", bbf, atari100k, 0.826, nil},
		{"bbf-rr2-no-weight-decay", bbf, atari100k, 0.911, nil},
		{"bbf-rr2-no-annealing", bbf, atari100k, 0.649, nil},
		{"bbf-rr8-no-resets", bbf, atari100k, 0.398, nil},
		{"dopamine-dqn", baseline, dopamine, none, nil},
		{"dopamine-dqn-adam-mse", baseline, dopamine, none, nil},
		{"dopamine-c51", baseline, dopamine, none, nil},
		{"dopamine-rainbow", baseline + "; it is only C51, n = 3 and prioritized replay", dopamine, none, nil},
		{"dopamine-iqn", baseline, dopamine, none, nil},
		{"dopamine-qr-dqn", baseline, dopamine, none, nil},
	}
}

// means holds the mean and the standard deviation (with n − 1) over runs of each result but OpenAI's, from the
// sources that [results] credits. The rows of a curve are in order of step.
//
//go:embed means.csv
var means string

// ppoCurves is PPO's train and test return on Procgen, in easy mode on 200 levels, for three runs. It comes
// from results/easy-200-run* of github.com/openai/train-procgen (MIT licence, © 2019 OpenAI). Each value
// averages their logged 100-episode mean within 5% of its step, but at least 25,000 steps and at most
// 250,000 to either side.
//
//go:embed ppo_curves.csv
var ppoCurves string

// allCurves holds the curves of each result.
var allCurves = sync.OnceValue(func() map[string][]Curve {
	all := map[string][]Curve{}
	places := map[[4]string]int{}
	add := func(name, game, split, run string, runs int, p Point) {
		key := [4]string{name, game, split, run}
		if _, ok := places[key]; !ok {
			places[key], all[name] = len(all[name]), append(all[name], Curve{Game: game, Split: split, Runs: runs})
		}
		curve := &all[name][places[key]]
		curve.Points = append(curve.Points, p)
	}
	eachRow(means, func(name, game string, x []float64) {
		add(name, game, "test", "", int(x[1]), Point{int(x[0]), x[2], x[3]})
	})
	eachRow(ppoCurves, func(game, split string, x []float64) {
		for run, score := range x[1:] {
			add("ppo", game, split, strconv.Itoa(run), 1, Point{int(x[0]), score, math.NaN()})
		}
	})
	return all
})

// eachRow visits the rows of an embedded file, each of which has two names and then numbers. The tests
// check the files.
func eachRow(file string, visit func(first, second string, numbers []float64)) {
	rows, _ := csv.NewReader(strings.NewReader(file)).ReadAll()
	for _, row := range rows[1:] {
		numbers := make([]float64, len(row)-2)
		for i, cell := range row[2:] {
			numbers[i], _ = strconv.ParseFloat(cell, 64)
		}
		visit(row[0], row[1], numbers)
	}
}
