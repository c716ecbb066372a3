package figure

import (
	"fmt"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
)

const (
	// maxPoints is the most points of a curve, which are more than a page can show.
	maxPoints   = 2000
	stepsLabel  = "environment steps"
	bandCaption = " The shade is its pointwise 95% interval; below five seeds, thin lines show each seed."
)

// course is a quantity that runs measure through time.
type course struct {
	series    func(*report.Run) source.Series
	statistic stats.Statistic
	// jumps says that a reset changes it at once, so that no line may join the points on either side of one.
	jumps bool
	// aligned says that its steps count from a reset, and not from the run's start.
	aligned bool
}

// smoothed returns a run's series under --smooth.
func (d drawer) smoothed(c course, run *report.Run) source.Series {
	breaks := run.Source.Breaks()
	if c.aligned {
		breaks = []int{0}
	}
	return c.series(run).Smoothed(d.options.Smooth, breaks)
}

// condensed returns a series as means over equal stretches of steps up to a last one, at most maxPoints of them.
func condensed(s source.Series, last int) source.Series {
	var means source.Series
	stretch := last/maxPoints + 1
	for len(s) > 0 {
		end := min((s[0].Step+stretch-1)/stretch*stretch, last)
		part := s.Until(end)
		means, s = append(means, source.Point{Step: end, Value: part.Mean()}), s[len(part):]
	}
	return means
}

// stepsLabel names the axis of a figure that --smooth changes.
func (d drawer) stepsLabel(steps string) string {
	if d.options.Smooth > 1 {
		return fmt.Sprintf("%s (moving average of %d points)", steps, d.options.Smooth)
	}
	return steps
}

func points(s source.Series) plotter.XYs {
	xys := make(plotter.XYs, len(s))
	for i, p := range s {
		xys[i] = plotter.XY{X: float64(p.Step), Y: p.Value}
	}
	return xys
}

// drawBand draws a statistic of a group's runs, by game, through time, and marks their resets and stages.
// With few seeds it draws each one too: the same statistic, of that seed's runs alone.
func (d drawer) drawBand(p *panel, g group, games [][]*report.Run, c course) {
	var all [][]source.Series
	var resets, stages []int
	var seeds []string
	bySeed := map[string][][]source.Series{}
	longest, last := 0, 0
	for _, run := range slices.Concat(games...) {
		if series := c.series(run); len(series) > 0 {
			longest, last = max(longest, len(series)), max(last, series[len(series)-1].Step)
		}
	}
	for _, game := range games {
		var runs []source.Series
		for _, run := range game {
			series := d.smoothed(c, run)
			if longest > maxPoints {
				series = condensed(series, last)
			}
			runs, resets = append(runs, series), append(resets, run.Source.ResetSteps()...)
			stages = append(stages, run.Source.StageStarts()...)
			if bySeed[run.Seed] == nil {
				seeds = append(seeds, run.Seed)
			}
			bySeed[run.Seed] = append(bySeed[run.Seed], []source.Series{series})
		}
		all = append(all, runs)
	}
	resets = slices.Compact(slices.Sorted(slices.Values(resets)))
	steps, estimates := d.Band(all, report.TiesOf(games), c.statistic)
	var breaks []int
	if c.jumps {
		breaks = unbridged(resets, steps)
	}
	few := slices.ContainsFunc(games, func(runs []*report.Run) bool { return len(runs) < report.FewSeeds })
	if len(seeds) > 1 && (few && !d.options.HideSeeds || len(steps) < 2) { // without shared steps, the seeds are all there is
		for _, seed := range seeds {
			if len(bySeed[seed]) == len(games) { // over fewer games it would be another quantity
				d.drawSeed(p, g, bySeed[seed], c.statistic, breaks)
			}
		}
	}
	p.band(steps, estimates, g, breaks)
	if len(steps) == 0 || c.aligned {
		return
	}
	last = int(steps[len(steps)-1])
	p.markSteps(slices.Compact(slices.Sorted(slices.Values(stages))), last, g, dashed, "new stage")
	p.markSteps(resets, last, g, dotted, "reset")
	p.X.Min = 0
}

// markSteps draws a vertical line in a group's colour at each of some steps, up to a last one.
func (p *panel) markSteps(steps []int, last int, g group, dashes []vg.Length, label string) {
	for _, step := range steps {
		if step <= last {
			p.rule(vertical, float64(step), look{colour: g.colour, dashes: dashes}, "")
			p.explain(key{label: label, order: len(palette), line: neutral(dashes).pen(0.7, 1)})
		}
	}
}

func (d drawer) drawSeed(p *panel, g group, games [][]source.Series, statistic stats.Statistic, breaks []int) {
	steps, estimates := d.Band(games, nil, statistic)
	for _, part := range broken(steps, estimates, breaks) {
		p.line(part, g.pen(0.4, 0.5))
		p.explain(key{label: g.label, order: g.order, line: g.pen(1.3, 1)})
		p.explain(key{label: "one seed", order: len(palette), line: neutral(nil).pen(0.4, 0.6)})
	}
}

// unbridged returns the resets of which the jump was not measured. A measured one has a point a step later.
func unbridged(resets []int, steps []float64) []int {
	return slices.DeleteFunc(slices.Clone(resets), func(step int) bool {
		_, measured := slices.BinarySearch(steps, float64(step+1))
		return measured
	})
}

// runsOf returns the runs of some games.
func runsOf(games ...*report.Game) [][]*report.Run {
	runs := make([][]*report.Run, len(games))
	for i, game := range games {
		runs[i] = game.Members
	}
	return runs
}

// runsWith returns, for each of some games, those of some runs that have measured a course: those that count, or
// all if none does. It leaves out a game that has none.
func runsWith(from []*report.Run, c course, games ...string) [][]*report.Run {
	var all [][]*report.Run
	for _, game := range games {
		runs := slices.DeleteFunc(report.RunsOn(from, game), func(run *report.Run) bool { return len(c.series(run)) == 0 })
		if counted := slices.DeleteFunc(slices.Clone(runs), func(run *report.Run) bool { return !run.Counted }); len(counted) > 0 {
			runs = counted
		}
		if len(runs) > 0 {
			all = append(all, runs)
		}
	}
	return all
}
