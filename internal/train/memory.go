package train

import (
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/host"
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

// checkMemory estimates the replay's need, and refuses a run that would die of it hours in.
func (r *run) checkMemory() error {
	each, err := r.bytesPerTransition()
	if err != nil {
		return err
	}
	held := float64(min(r.needs.Capacity, r.clock.End/r.settings.Env.ActionRepeat))
	worstEach := max(each, float64(r.net.Input.FrameBytes()+metadataBytes+4*r.net.Input.ActionDims))
	r.plan.LikelyBytes, r.plan.WorstBytes = held*each, held*worstEach

	limit := float64(r.host.MemoryLimit)
	room := max(limit-float64(host.ResidentBytes()), 0)
	if tree := priorityBytes * float64(r.needs.Capacity); r.needs.Prioritized && limit > 0 && tree > room {
		return setting.Errorf("--per takes %d bytes for each transition of --replay-capacity at the start, which is more memory than there is; "+
			"this run stores only %.0f", priorityBytes, held)
	}
	size := func(bytes float64) string { return humanize.SIWithDigits(bytes, 1, "B") }
	switch {
	case limit == 0:
	case r.plan.LikelyBytes > room:
		return setting.Errorf("the replay will need about %s, and only %s of this machine's or container's %s is left for it; "+
			"lower --replay-capacity below %.0f", size(r.plan.LikelyBytes), size(room), size(limit), room/each)
	case r.plan.WorstBytes > room:
		r.host.Watcher.Warn(fmt.Sprintf("if frames stop compressing the replay could need %s, and only %s is left for it; "+
			"--replay-capacity %.0f always fits", size(r.plan.WorstBytes), size(room), room/worstEach))
	}
	return nil
}

// bytesPerTransition stores a short random rollout on the first training levels, and measures it. The first step
// counts neither in time nor in bytes: it waits for the game to load, and makes the replay's tables.
func (r *run) bytesPerTransition() (float64, error) {
	shape := r.replayConfig()
	shape.Actors, shape.Window, shape.Capacity = 1, 1, rolloutSteps
	buffer, err := replay.New(shape)
	if err != nil {
		return 0, err
	}
	defer buffer.Close()

	env, levels := r.players.At(0), r.settings.Env.Split(logging.SplitTrain)
	low, high := env.Bounds()
	var steps, firstBytes int
	var until time.Time
	for k := 0; ; k++ {
		level, rng := levels.At(k%levels.Len()), r.seed.Stream("memory", k)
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
			if err != nil {
				return 0, err
			}
			stored := replayStep(action, 0, step)
			stored.End = stored.End || t == rolloutLevelSteps
			if err := buffer.Add(0, stored); err != nil {
				return 0, err
			}
			ended = stored.End
			if steps++; steps == 1 {
				firstBytes, until = buffer.Bytes(), time.Now().Add(rolloutTime)
			} else if steps == rolloutSteps || time.Now().After(until) {
				return float64(buffer.Bytes()-firstBytes) / float64(steps-1), nil
			}
		}
	}
}
