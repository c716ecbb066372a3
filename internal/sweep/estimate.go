package sweep

import (
	"context"
	"slices"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
)

// Estimate is the cost of the rest of a sweep on one machine.
type Estimate struct {
	Seconds     float64    // from start to end
	Longest     float64    // the seconds of the longest process
	Sum         train.Cost // of all its processes
	MemoryBytes float64    // the most at one time
	SideBySide  int        // the most runs at one time
	// Kinds counts the runs that may differ in speed. Those that were not Measured are taken to be like the most similar.
	Kinds, Measured int
}

// job is one process of a run, which takes it from one step to another.
type job struct {
	run      *Run
	from, to int
}

// Estimate measures the plan's runs briefly, and works out what [Local.Run] would take. It writes nothing lasting.
// If nothing is left to do, the estimate is zero.
func (l Local) Estimate(ctx context.Context, p *Plan) (Estimate, error) {
	rounds := p.roundsLeft()
	if rounds == nil {
		return Estimate{}, nil
	}
	if err := l.Machine.check(p.due()); err != nil {
		return Estimate{}, err
	}
	// A run's threads depend on how long the others take and on their memory, and those on the threads. So the sweep is
	// played through with what is known, and then again once the speeds that this needed have been measured.
	g := &gauge{Local: l, catalog: p.catalog, kinds: map[*Run]identity{}, wanted: map[string]*probe{}, nearest: map[string]*probe{}}
	for range 2 {
		l.playThrough(rounds, g.cost)
		if err := g.measureWanted(ctx); err != nil {
			return Estimate{}, err
		}
	}
	estimate := l.playThrough(rounds, g.cost)
	estimate.Kinds, estimate.Measured = g.coverage()
	return estimate, nil
}

// EstimateRun is [Local.Estimate] for one run that has the machine to itself.
func (l Local) EstimateRun(ctx context.Context, catalog *config.Catalog, c *config.Config) (Estimate, error) {
	return l.Estimate(ctx, &Plan{catalog: catalog, Runs: []*Run{{Config: c, State: New, stopAt: min(c.Clock().Boundary(c.StopAt), c.Clock().End)}}})
}

// roundsLeft lists the jobs of each round to come. It takes the first candidates that are left to win a halving.
func (p *Plan) roundsLeft() (rounds [][]job) {
	reached := map[*Run]int{}
	addRound := func(list []*Run, goal func(*Run) int) {
		var round []job
		for _, r := range list {
			if r.State == Finished || r.State == Blocked || r.State == Dropped {
				continue
			}
			from, known := reached[r]
			if from = max(from, r.firstStep()); !known && r.State != New {
				from = slices.Max(append(rundir.SavedSteps(p.dir(r)), from))
			}
			if to := goal(r); from < to || !known && to == r.Config.Clock().End {
				round, reached[r] = append(round, job{run: r, from: from, to: to}), to
			}
		}
		if round != nil {
			rounds = append(rounds, round)
		}
	}
	if p.search == nil {
		addRound(p.due(), (*Run).goal)
		addRound(slices.DeleteFunc(slices.Clone(p.Runs), func(r *Run) bool { return !r.awaitsShared() }), (*Run).goal)
		return rounds
	}
	for rung := range p.search.At {
		addRound(p.search.likelyAfter(rung), func(r *Run) int { return p.search.rungs[r][rung] })
	}
	addRound(p.search.likelyAfter(len(p.search.At)), func(r *Run) int { return r.Config.Clock().End })
	return rounds
}

// likelyAfter returns the runs of as many candidates as will win some rungs.
func (h *halving) likelyAfter(rungs int) (list []*Run) {
	for _, c := range h.contests {
		places := len(c.candidates)
		for range rungs {
			places = h.places(places)
		}
		for _, one := range c.candidates {
			if places > 0 && !slices.ContainsFunc(one.runs, func(r *Run) bool { return r.State == Dropped }) {
				list, places = append(list, one.runs...), places-1
			}
		}
	}
	return list
}

// cost returns what a job takes at some speeds. Each extension on its way is a run's end and a resume.
func (j job) cost(speeds train.Speeds) (sum train.Cost) {
	from := j.from
	for _, c := range j.run.configs() {
		if to := min(c.Clock().End, j.to); from < to || c == j.run.Config && j.from == j.to {
			sum, from = sum.Then(c.Cost(speeds, from, to)), to
		}
	}
	if j.run.needsShared() { // it begins with a log and checkpoints like those of its shared part
		sum.DiskBytes += j.run.first().Cost(speeds, 0, j.from).DiskBytes
	}
	return sum
}

// playThrough schedules rounds of jobs as [scheduler] would, given what each costs on some threads beside some other runs.
func (l Local) playThrough(rounds [][]job, cost func(j job, threads, sideBySide int) train.Cost) (e Estimate) {
	type process struct {
		granted    resources
		end, bytes float64
	}
	for _, waiting := range rounds {
		var list []*Run
		for _, j := range waiting {
			list = append(list, j.run)
		}
		pool, _ := l.poolFor(list)
		var running []process
		for len(waiting)+len(running) > 0 {
			for len(waiting) > 0 {
				j := waiting[0]
				granted, ok := pool.take(l.Machine.request(j.run.Config, cost(j, 0, 0).ReplayBytes), len(waiting))
				if !ok {
					break
				}
				c := cost(j, granted.threads, min(pool.jobs, l.Machine.Cores/granted.threads))
				waiting = waiting[1:]
				running = append(running, process{granted: granted, end: e.Seconds + c.Seconds(), bytes: c.ProcessBytes + replayMargin*c.ReplayBytes})
				e.Sum, e.Longest = e.Sum.Then(c), max(e.Longest, c.Seconds())
			}
			bytes, next := 0.0, 0
			for i, one := range running {
				bytes += one.bytes
				if one.end < running[next].end {
					next = i
				}
			}
			e.Seconds, e.MemoryBytes, e.SideBySide = running[next].end, max(e.MemoryBytes, bytes), max(e.SideBySide, len(running))
			pool.release(running[next].granted)
			running = slices.Delete(running, next, next+1)
		}
	}
	return e
}
