package report_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
)

// grid returns a run for each of returns[i][j][seed], with multi-step 1 or 3, and width 1, 2 or 4.
func grid(game string, returns [][][]float64) []*source.Run {
	var runs []*source.Run
	for i, row := range returns {
		for j, seeds := range row {
			for seed, score := range seeds {
				all := settings{"agent": "dqn", "multi-step": float64(1 + 2*i)}
				if j > 0 { // a width of 1 is not stored
					all["width"] = float64(int(1) << j)
				}
				runs = append(runs, &source.Run{Game: game, Seed: strconv.Itoa(seed), Where: fmt.Sprint(i, j, seed), Settings: all, Final: map[string]float64{test: score}})
			}
		}
	}
	return runs
}

func factorial(paired bool) report.Options {
	options := defaults()
	options.By, options.Absent, options.Paired = []string{"multi_step", "width"}, map[string]string{"width": "1"}, paired
	return options
}

// scripts/reference/report_values.py made the file.
func TestPairsAndEffectsMatchSciPy(t *testing.T) {
	var want struct {
		Returns       [][][]float64
		Paired, Welch report.Estimate
		Effects       []report.Estimate
		More          float64
	}
	data, err := os.ReadFile("testdata/factorial.json")
	must(t, err)
	must(t, json.Unmarshal(data, &want))
	runs, options := grid("gym:Toy", want.Returns), factorial(true)
	options.Baseline = "multi-step=1 width=1"
	r := analysed(t, options, runs)
	matches(t, "paired", r.Comparisons[0].Difference.Mean, want.Paired, 1e-7)
	matches(t, "paired on the game", r.Comparisons[0].PerGame[0].Return, want.Paired, 1e-7)
	near(t, "more seeds", r.Comparisons[0].MoreSeeds.Float(), want.More, 0)
	unpaired := analysed(t, factorial(false), runs)
	for i, name := range []string{"multi-step=3 vs 1", "width=2 vs 1", "width=4 vs 1", "multi-step=3 vs 1 × width=2 vs 1", "multi-step=3 vs 1 × width=4 vs 1"} {
		if r.Effects[i].Name != name {
			t.Errorf("effect %d is %s, want %s", i, r.Effects[i].Name, name)
		}
		matches(t, name, r.Effects[i].Mean, want.Effects[i], 1e-7)
		near(t, name+", unpaired", unpaired.Effects[i].Mean.Value, want.Effects[i].Value, 1e-9)
	}

	options = factorial(false)
	options.By = []string{"width"}
	matches(t, "an unpaired effect", analysed(t, options, runs[:10]).Effects[0].Mean, want.Welch, 1e-7)
	a, b := want.Returns[0][0], want.Returns[0][1]
	means := tabled(t, fmt.Sprintf("algorithm,game,mean,std,runs\na,x,%v,%v,5\nb,x,%v,%v,5", stats.Mean(a), stats.Std(a), stats.Mean(b), stats.Std(b)))
	matches(t, "a difference of means", analysed(t, defaults(), means).Comparisons[0].Difference.Mean, want.Welch, 1e-7)
}

func TestEffectIntervalsCoverTheTruth(t *testing.T) {
	const trials, seeds = 400, 3
	truth, effects := [][]float64{{0, 1, 3}, {2, 5, 5}}, []float64{8.0 / 3, 2, 3, 2, 0}
	rng := rand.New(rand.NewPCG(1, 2))
	for _, paired := range []bool{false, true} {
		covered := 0.0
		for range trials {
			var runs []*source.Run
			for game := range 2 {
				luck := make([]float64, seeds) // which only paired runs share
				for seed := range luck {
					if paired {
						luck[seed] = 3 * rng.NormFloat64()
					}
				}
				returns := [][][]float64{make([][]float64, 3), make([][]float64, 3)}
				for cell := range 6 {
					for seed := range seeds {
						i, j := cell/3, cell%3
						returns[i][j] = append(returns[i][j], truth[i][j]+luck[seed]+float64(1+j+game)*rng.NormFloat64())
					}
				}
				runs = append(runs, grid(fmt.Sprint("gym:Toy", game), returns)...)
			}
			options := factorial(paired)
			options.Resamples = 1 // effects need none
			for i, e := range analysed(t, options, runs).Effects {
				if e.Mean.Low <= effects[i] && effects[i] <= e.Mean.High {
					covered += 1.0 / trials / float64(len(effects))
				}
			}
		}
		near(t, fmt.Sprint("the coverage, with paired ", paired), covered, 0.95, 0.025)
	}
}

func TestEffectsNeedAFullGrid(t *testing.T) {
	runs := grid("maze", [][][]float64{{{5}, {6}}, {{7}, {8}}})
	for _, c := range []struct {
		by   string
		runs int
		want string
	}{
		{"multi-step,width", 3, "no group has multi-step=3 width=2"}, {"width", 4, `width=1 fits "multi-step=1", "multi-step=3"`},
		{"widht", 4, "did you mean width?"}, {"width,width", 4, "each once"},
	} {
		options := factorial(false)
		options.By = strings.Split(c.by, ",")
		_, err := report.New(runs[:c.runs], nil, options)
		refuses(t, err, c.want)
	}
}

func TestPairingUsesOnlySharedSeeds(t *testing.T) {
	options := defaults()
	options.Paired = true
	r := analysed(t, options, grid("gym:Toy", [][][]float64{{{1, 5, 100}}, {{2, 6}}}))
	if got := r.Comparisons[0].Difference.Mean; got != (report.Estimate{Value: 1, Low: 1, High: 1}) || r.Comparisons[0].MoreSeeds.Float() != 0 {
		t.Errorf("got %v", got)
	}
	warns(t, r, "leaves out the runs whose seed the other lacks: 0 0 2")
}
