package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/train"
)

// A run's memory is its replay, with a margin for frames that compress worse as the agent gets
// further, and the process around it: libtorch, the games' images, the networks, and CUDA if used.
const (
	replayMargin    = 1.25
	processBytes    = 1e9
	gpuProcessBytes = 3e9
)

// A replay that cannot outgrow smallReplayBytes is not measured.
const smallReplayBytes = 0.2 * processBytes

// Local runs a sweep on this machine.
type Local struct {
	Executable string // the path of the dqn binary
	Machine    Machine
	Jobs       int // the most runs at a time; 0 for as many as fit
	RunsPerGPU int // 0 for one
	// EstimateReplay returns the bytes that a run's replay will likely need.
	EstimateReplay func(*train.Settings) (float64, error)
	Watcher        Watcher

	program os.FileInfo // of Executable as the sweep began
}

// Run starts or resumes the plan's unfinished runs, and keeps their states up to date. A run that
// fails does not stop the others. When ctx ends, each running run is asked to checkpoint, and Run
// waits for them.
func (l Local) Run(ctx context.Context, p *Plan) (err error) {
	l.program, _ = os.Stat(l.Executable) // a run reports a program that is missing
	// A run that failed earlier gets its retry before its rivals are judged without it.
	failedNow := map[*Run]bool{}
	hasFailed := func(r *Run) bool { return failedNow[r] }
	p.judge(hasFailed)
	if len(p.due()) == 0 {
		_ = p.writeRecord() // a finished sweep's folder may be read-only
		return p.failures()
	}
	if err := l.Machine.check(p.due()); err != nil {
		return err
	}
	release, err := p.claim(l.Watcher)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, release()) }()
	// Branches follow their shared parts in a second round. With halving, each round takes the remaining runs to their next step.
	for {
		waiting := slices.DeleteFunc(p.due(), hasFailed)
		if err := p.writeRecord(); err != nil {
			return err
		}
		switch {
		case len(waiting) == 0:
			return p.failures()
		case ctx.Err() != nil:
			return fmt.Errorf("%w: the sweep has stopped; the same command continues it", context.Cause(ctx))
		}
		l.round(ctx, p, waiting)
		for _, r := range waiting {
			failedNow[r] = r.State == Failed
		}
		p.judge(hasFailed)
	}
}

// round runs some runs until each has ended, paused or failed, or until ctx ends.
func (l Local) round(ctx context.Context, p *Plan, waiting []*Run) {
	s := &scheduler{Local: l, plan: p, waiting: waiting, running: map[*Run]resources{}, steps: map[*Run]int{}, ended: make(chan runExit)}
	s.makePool()
	l.Watcher.Note(p.Tally())
	for _, r := range waiting {
		s.totalSteps += r.goal()
		s.advance(r, min(max(lastStep(p.dir(r)), r.firstStep()), r.goal()))
	}
	s.totalRuns = len(waiting)
	s.supervise(ctx)
}

// goal returns the step at which the run's next process is to end.
func (r *Run) goal() int { return cmp.Or(r.stopAt, r.Config.Clock().End) }

// scheduler holds the state of one round.
type scheduler struct {
	Local
	plan    *Plan
	pool    *pool
	waiting []*Run
	request *resources // of the first waiting run, once measured
	running map[*Run]resources
	ended   chan runExit

	// For showing progress.
	totalRuns, endedRuns  int
	totalSteps, doneSteps int
	steps                 map[*Run]int // the furthest step that each run has reached
}

// runExit reports that a run's process has ended.
type runExit struct {
	run  *Run
	took time.Duration
	err  error
}

// makePool creates the pool of resources.
func (s *scheduler) makePool() {
	var limit string
	if s.pool, limit = s.poolFor(s.waiting); limit != "" {
		s.Watcher.Warn(limit)
	}
}

// poolFor decides how many of some runs may go at once. If that is fewer than were asked for, it also says why.
func (l Local) poolFor(waiting []*Run) (_ *pool, warning string) {
	maxJobs, limitedBy := l.Machine.Cores, english.Plural(l.Machine.Cores, "core", "")
	perGPU, allOnGPUs := max(l.RunsPerGPU, 1), true
	for _, r := range waiting {
		allOnGPUs = allOnGPUs && l.Machine.gpuFor(r.Config.Learner.Device) != noGPU
	}
	if gpuSlots := perGPU * len(l.Machine.GPUs); allOnGPUs && gpuSlots < maxJobs {
		maxJobs = gpuSlots
		limitedBy = english.Plural(len(l.Machine.GPUs), "GPU", "GPUs") + fmt.Sprintf(" and --runs-per-gpu %d", perGPU)
	}
	if l.Jobs > maxJobs {
		warning = fmt.Sprintf("--jobs %d is lowered to %d, for %s", l.Jobs, maxJobs, limitedBy)
	}
	return newPool(l.Machine, min(cmp.Or(l.Jobs, maxJobs), maxJobs, len(waiting)), perGPU), warning
}

// supervise starts runs as resources come free, until none is running and no more may start.
func (s *scheduler) supervise(ctx context.Context) {
	tick, stop := time.NewTicker(time.Second), ctx.Done()
	defer tick.Stop()
	for {
		s.startWhatFits(ctx)
		if len(s.running) == 0 {
			return
		}
		select {
		case e := <-s.ended:
			s.end(ctx, e)
		case <-stop:
			stop = nil // a closed channel would be chosen again and again
			s.Watcher.Note(fmt.Sprintf("waiting for %s to checkpoint", runs(len(s.running))))
		case <-tick.C:
			for r := range s.running {
				s.advance(r, lastStep(s.plan.dir(r)))
			}
			s.Watcher.Progress("sweep", s.doneSteps, s.totalSteps)
		}
	}
}

// startWhatFits starts runs in their order, so that a large one is not passed over for ever.
func (s *scheduler) startWhatFits(ctx context.Context) {
	for len(s.waiting) > 0 && ctx.Err() == nil {
		r := s.waiting[0]
		if s.request == nil {
			s.request = new(s.measure(r.Config))
		}
		granted, ok := s.pool.take(*s.request, len(s.waiting))
		if !ok {
			return
		}
		s.waiting, s.request = s.waiting[1:], nil
		s.running[r] = granted
		s.plan.inspect(r) // hours may have passed since the survey
		child := s.child(r, granted)
		s.Watcher.Note(child.announcement())
		go func() {
			start := time.Now()
			err := child.execute(ctx)
			s.ended <- runExit{r, time.Since(start), err}
		}()
	}
}

// measure returns what a run asks for. Estimating its memory takes a game's start-up and a short rollout, which are skipped
// where memory cannot limit the number of runs, or the run is too short to need much.
func (s *scheduler) measure(c *config.Config) resources {
	if s.pool.jobs == 1 || s.Machine.Memory == 0 {
		want := s.Machine.request(c, 0)
		want.memory = 0
		return want
	}
	replay := float64(c.Clock().End) * train.UncompressedBytes(c.Env.Spec()) // if all is kept
	if replay > smallReplayBytes {
		var err error
		if replay, err = s.EstimateReplay(&c.Settings); err != nil { // the run will meet the same error, and report it as its own
			replay = s.Machine.Memory
		}
	}
	return s.Machine.request(c, replay)
}

// request returns what a run asks for, given the bytes of its replay.
func (m Machine) request(c *config.Config, replay float64) resources {
	want := resources{threads: c.Learner.Threads, gpu: m.gpuFor(c.Learner.Device), memory: processBytes}
	if want.gpu != noGPU {
		want.memory = gpuProcessBytes
	}
	want.memory += math.Ceil(replayMargin * replay)
	return want
}

// end releases a run's resources, and records and reports how it ended.
func (s *scheduler) end(ctx context.Context, e runExit) {
	r := e.run
	s.pool.release(s.running[r])
	delete(s.running, r)
	s.plan.inspect(r)
	switch {
	case r.State == Finished || r.State == Blocked:
	case e.err == nil && s.plan.search != nil && r.stopAt > 0 && s.plan.hasReachedGoal(r):
		r.State = Paused
	case ctx.Err() != nil && stoppedBySignal(e.err):
		s.Watcher.Note("stopped " + r.Folder)
		return
	default:
		r.State, r.Cause = Failed, cmp.Or(e.err, errors.New("it ended without finishing")).Error()
		_ = s.plan.writeRecord() // the run's own files may not tell why it failed; the round's end writes it again
	}
	s.endedRuns++
	s.advance(r, r.goal())
	line := fmt.Sprintf("[%d/%d] %s %s after %v", s.endedRuns, s.totalRuns, r.State, r.Folder, e.took.Round(time.Second))
	if r.Cause != "" {
		line += ": " + r.Cause
	}
	s.Watcher.Note(line)
}

// advance records that a run has reached a step. Progress never goes back, though a resume cuts the
// run's log back to its checkpoint.
func (s *scheduler) advance(r *Run, step int) {
	if gain := step - s.steps[r]; gain > 0 {
		s.doneSteps += gain
		s.steps[r] = step
	}
}
