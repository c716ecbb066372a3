package report_test

import (
	"encoding/json"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
)

// scripts/reference/rliable_values.py made both files.
func TestMatchesRliable(t *testing.T) {
	var want struct {
		Groups     map[string]struct{ Aggregates, Profile map[string]report.Estimate }
		Comparison map[string]report.Estimate
	}
	data, err := os.ReadFile("testdata/rliable.json")
	must(t, err)
	must(t, json.Unmarshal(data, &want))
	options := defaults()
	options.Resamples = report.DefaultResamples
	r := analysed(t, options, loaded(t, source.Request{}, "testdata/scores.csv"))
	if len(r.Groups) != 2 || len(r.Comparisons) != 1 || len(r.Warnings) > 0 {
		t.Fatalf("%d groups, %d comparisons, warnings %q", len(r.Groups), len(r.Comparisons), r.Warnings)
	}

	byName := func(a report.Aggregates) map[string]report.Estimate {
		return map[string]report.Estimate{"iqm": a.IQM, "mean": a.Mean, "median": a.Median, "optimality_gap": a.OptimalityGap}
	}
	// Each tolerance is some four standard errors of a bound. A 90% interval would be 8% of the width off.
	for _, g := range r.Groups {
		for name, got := range byName(g.Aggregates) {
			matches(t, g.Name+" "+name, got, want.Groups[g.Name].Aggregates[name], 0.02*(got.High-got.Low))
		}
		for text, share := range want.Groups[g.Name].Profile {
			tau, _ := strconv.ParseFloat(text, 64)
			i := slices.IndexFunc(g.Profile, func(p report.ProfilePoint) bool { return p.Tau == tau })
			matches(t, g.Name+" above "+text, g.Profile[i].Share, share, 1.01/float64(g.Runs)) // a share moves by whole runs
		}
	}
	comparison := byName(r.Comparisons[0].Difference)
	comparison["probability_of_improvement"] = r.Comparisons[0].Improvement
	for name, got := range comparison { // rliable drew 2,000 of these
		matches(t, "compared "+name, got, want.Comparison[name], 0.06*(got.High-got.Low))
	}
}
