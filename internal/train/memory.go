package train

import (
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/environment"
	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/setting"
)

const (
	rolloutSteps      = 2048
	rolloutLevelSteps = 128
	metadataBytes     = 64 // for each transition, at most
	priorityBytes     = 16 // for each transition of the capacity
	// rolloutTime cuts the measurement short in a slow environment. No result depends on it.
	rolloutTime = time.Second
)

// UncompressedBytes returns what a transition takes in the replay if its frame does not compress.
func UncompressedBytes(spec envwrap.Spec) float64 {
	return float64(spec.FrameBytes() + metadataBytes + 4*spec.ActionDims)
}

// EstimateReplay returns the bytes that a run's replay will likely need, as the run itself measures
// them. It plays the environment briefly, and opens no agent.
func EstimateReplay(s *Settings) (_ float64, err error) {
	p := &policy{host: Host{OpenEnv: (*environment.Settings).OpenGame}, settings: s, seed: seed.Seed(s.Seed)}
	if p.players, err = p.openSeats(1); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, p.players.Close()) }()
	if err := p.planAgent(); err != nil {
		return 0, err
	}
	likely, _, err := p.checkMemory() // with no limit, it only measures
	return likely, err
}

// checkMemory estimates the bytes that the replay will likely need and may at worst, and refuses a run that would die
// of that, or of its updates, hours in.
func (p *policy) checkMemory() (likely, worst float64, err error) {
	var each float64
	for task := range p.settings.Course.Trained() { // any one may come to fill the replay
		bytes, err := p.bytesPerTransition(task)
		if err != nil {
			return 0, 0, err
		}
		each = max(each, bytes)
	}
	held := float64(min(p.needs.Capacity, p.settings.Clock().End/p.settings.Env.ActionRepeat))
	worstEach := max(each, UncompressedBytes(p.net.Input))
	likely, worst = held*each, held*worstEach

	limit := float64(p.host.MemoryLimit)
	room := max(limit-float64(host.ResidentBytes()), 0)
	size := func(bytes float64) string { return humanize.SIWithDigits(bytes, 1, "B") }
	update := p.updateBytes()
	if limit > 0 && update > room {
		return 0, 0, setting.Errorf("an update will need about %s, and only %s of this machine's or container's %s is left; "+
			"lower %s, or choose a smaller --net", size(update), size(room), size(limit), p.shardFlags())
	}
	room -= update
	if tree := priorityBytes * float64(p.needs.Capacity); p.needs.Prioritized && limit > 0 && tree > room {
		return 0, 0, setting.Errorf("--per takes %d bytes for each transition of --replay-capacity at the start, which is more memory than there is; "+
			"this run stores only %.0f", priorityBytes, held)
	}
	switch {
	case limit == 0:
	case likely > room:
		return 0, 0, setting.Errorf("the replay will need about %s, and only %s of this machine's or container's %s is left for it; "+
			"lower --replay-capacity below %.0f", size(likely), size(room), size(limit), room/each)
	case worst > room:
		p.host.Watcher.Warn(fmt.Sprintf("if frames stop compressing the replay could need %s, and only %s is left for it; "+
			"--replay-capacity %.0f always fits", size(worst), size(room), room/worstEach))
	}
	return likely, worst, nil
}

// updateBytes returns the memory that an update takes, if the agent is open and its model says.
func (p *policy) updateBytes() float64 {
	if p.agent == nil {
		return 0
	}
	if model, ok := p.agent.Model().(interface{ UpdateBytes() int }); ok {
		return float64(model.UpdateBytes())
	}
	return 0
}

// shardFlags names the flags that decide how many samples are in memory at once.
func (p *policy) shardFlags() string {
	if p.net.MemorySize > 0 { // a recurrent policy's shard is at least one actor's whole rollout
		return "--rollout or --threads"
	}
	return "--threads"
}

// bytesPerTransition stores a short random rollout on a task's first training levels, and measures it. The first step
// counts neither in time nor in bytes: it waits for the game to load, and makes the replay's tables.
func (p *policy) bytesPerTransition(task int) (float64, error) {
	if err := errors.Join(p.players.use(0, task), p.players.closeIdle(nil)); err != nil {
		return 0, err
	}
	shape := p.replayConfig()
	shape.Actors, shape.Window, shape.Capacity = 1, 1, rolloutSteps
	buffer, err := replay.New(shape)
	if err != nil {
		return 0, err
	}
	defer buffer.Close()

	env, levels := p.players.At(0), p.settings.Course.Tasks[task].Env.Split(logging.SplitTrain)
	low, high := env.Bounds()
	var steps, firstBytes int
	var until time.Time
	for k := 0; ; k++ {
		level, rng := levels.At(k%levels.Len()), p.seed.Stream("memory", k)
		frame, err := env.Start(level)
		if err != nil {
			return 0, err
		}
		if err := buffer.Start(0, level, frame); err != nil {
			return 0, err
		}
		for t, ended := 1, false; !ended; t++ {
			action := envwrap.RandomAction(env.Spec(), low, high, env.Observation(), rng)
			step, err := env.Step(action)
			if errors.Is(err, envwrap.ErrEpisodeLost) {
				step = lostStep(env)
			} else if err != nil {
				return 0, err
			}
			stored := replayStep(action, 0, step)
			stored.End = stored.End || t == rolloutLevelSteps
			if err := buffer.Add(0, stored); err != nil {
				return 0, err
			}
			ended = stored.End
			steps++
			if steps == 1 {
				firstBytes, until = buffer.Bytes(), time.Now().Add(rolloutTime)
			} else if steps == rolloutSteps || time.Now().After(until) {
				return float64(buffer.Bytes()-firstBytes) / float64(steps-1), nil
			}
		}
	}
}
