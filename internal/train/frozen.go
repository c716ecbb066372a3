package train

import (
	"context"
	"errors"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// trajectoryFormat is the version of a [Trajectory].
const trajectoryFormat = 1

// Frozen is a run's saved weights, ready to play. It never writes to the run's folder.
type Frozen struct {
	*policy
	header logging.Header
}

// OpenFrozen loads a run's [rundir.Latest] or [rundir.Best] weights. The run may still be training.
func OpenFrozen(host Host, path, which string, changes []config.Assignment) (*Frozen, error) {
	manifest, err := rundir.ReadManifest(path)
	if err != nil {
		return nil, err
	}
	// The run's own device and threads were for the machine that it trained on.
	here := []config.Assignment{{Key: "device", Text: "auto"}, {Key: "threads", Text: "0"}, {Key: "cuda-graphs", Text: "false"}}
	if manifest.Config["precision"] == "tf32" {
		here = append(here, config.Assignment{Key: "precision", Text: "auto"})
	}
	c, _, err := storedConfig(path, manifest, append(here, changes...))
	if err != nil {
		return nil, err
	}
	checkpoint, err := rundir.ReadCheckpoint(path, which)
	if err != nil {
		return nil, err
	}
	p, err := openPolicy(host, c)
	if err != nil {
		return nil, err
	}
	if err := p.loadPolicy(checkpoint); err != nil {
		return nil, errors.Join(err, p.close())
	}
	return &Frozen{p, logging.Header{Run: manifest.ID, Env: c.Env, Seed: c.Seed, Step: checkpoint.Step}}, nil
}

// Config returns the run's settings.
func (f *Frozen) Config() *config.Config { return f.config }

// Close frees the network and the environments.
func (f *Frozen) Close() error { return f.close() }

// Trajectory is one episode, which the run's settings can play again.
type Trajectory struct {
	Format  int         `json:"format"`
	Env     string      `json:"env"`
	Mode    string      `json:"mode,omitempty"`
	Split   string      `json:"split"`
	Level   int         `json:"level"`
	Return  float64     `json:"return"`
	End     envwrap.End `json:"end"`
	Actions []int       `json:"actions"`
	Rewards []float64   `json:"rewards"`
	Values  []float64   `json:"values"`
}

// Evaluate plays the start of each split's list, exactly as a final evaluation at that step would.
func (f *Frozen) Evaluate(ctx context.Context, splits []string, episodes int) ([]*logging.Eval, []Trajectory, error) {
	e := f.newEvaluation(splits, f.header.Step, 0, episodes)
	if err := f.playByNetwork(ctx, e.all()); err != nil {
		return nil, nil, err
	}
	rows := f.summarize(e, logging.TriggerFinal)
	for _, row := range rows {
		row.Header = f.header
	}
	var trajectories []Trajectory
	for _, t := range e.all() {
		trajectories = append(trajectories, Trajectory{
			trajectoryFormat, f.config.Env, f.config.Mode, t.split, t.Level, t.Return, t.End, t.actions, t.rewards, t.Trace.Values,
		})
	}
	return rows, trajectories, nil
}

// Measured is a level's means over several episodes. An error is a standard error, and NaN for one episode.
type Measured struct {
	Level, Episodes                                int
	Return, ReturnError, StartValue, Gap, GapError float64
}

// Measure plays every training level the given number of times.
func (f *Frozen) Measure(ctx context.Context, times int) ([]Measured, error) {
	const mostEpisodes = 1_000_000
	set := f.config.Split(logging.SplitTrain)
	if f.config.Unlimited() {
		return nil, config.Errorf("--measure plays every training level, and this run's are unlimited")
	}
	if times > mostEpisodes/set.Len() {
		return nil, config.Errorf("--measure %d on %d levels is more than the limit of a million episodes", times, set.Len())
	}
	levels := set.Block(0, set.Len())
	var trials []*trial
	for repeat := range times {
		trials = append(trials, f.trials(logging.SplitTrain, levels, f.header.Step, repeat)...)
	}
	if err := f.playByNetwork(ctx, trials); err != nil {
		return nil, err
	}
	measured := make([]Measured, len(levels))
	for i, level := range levels {
		var returns, starts, gaps []float64
		for repeat := range times {
			t := trials[repeat*len(levels)+i]
			row := f.episodeRow(&t.episode, logging.PhaseEval, t.split)
			returns, starts, gaps = append(returns, row.Return), append(starts, row.StartValue.Float()), append(gaps, row.ValueGap.Float())
		}
		measured[i] = Measured{level, times, stats.Mean(returns), stats.StdErr(returns), stats.Mean(starts), stats.Mean(gaps), stats.StdErr(gaps)}
	}
	return measured, nil
}
