package train_test

import (
	"errors"
	"hash/crc32"
	"math"
	"slices"

	"github.com/dqn/dqn/agent/kit"
	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/agents/dqn"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
)

const toyActions = 3

// toy is a small environment whose rules a test supplies. Its frames show a number.
type toy struct {
	stack  int
	masked bool         // a fourth channel forbids the action that the frame shows
	fail   func() error // is asked before each call, unless it is nil
	first  func(level int) (shown int)
	rule   func(level, t, action, shown int) (step envwrap.Step, next int)

	level, t, shown int
}

func (e *toy) Spec() envwrap.Spec {
	if e.masked {
		return envwrap.Spec{Height: 8, Width: 8, Channels: 4, Stack: 1, Actions: toyActions, MaskChannels: 1}
	}
	return envwrap.Spec{Height: 8, Width: 8, Channels: 3, Stack: max(e.stack, 1), Actions: toyActions}
}

// frame shows each bit in all of the picture, as a colour or a stripe, so that crops cannot hide it.
func (e *toy) frame() []byte {
	frame := make([]byte, e.Spec().FrameBytes())
	for i := range frame {
		frame[i] = byte(e.shown>>(i%3)&1*200 + e.shown>>3*(i/3%2+1)*13)
	}
	for i := 0; i < len(frame)/4 && e.masked; i++ {
		if frame[4*i+3] = 0; i < toyActions && i != e.shown {
			frame[4*i+3] = 255
		}
	}
	return frame
}

func (e *toy) Start(level int) ([]byte, error) {
	e.level, e.t, e.shown = level, 0, e.first(level)
	return e.frame(), e.err()
}

func (e *toy) Step(action int) (envwrap.Step, error) {
	e.t++
	step, next := e.rule(e.level, e.t, action, e.shown)
	if e.shown = next; step.End != envwrap.Terminal {
		step.Frame = e.frame()
	}
	return step, e.err()
}

func (e *toy) err() error {
	if e.fail == nil {
		return nil
	}
	return e.fail()
}

func (e *toy) Close() error { return nil }

// variedLength and variedBonus let a test tell from an episode's row which level was really played.
func variedLength(level int) int { return 1 + level%7*4 }

func variedBonus(level int) float64 { return float64(100 * (level % 1009)) }

// varied has stacked frames, lost lives, deaths, time-outs, and rewards that depend on the actions.
func varied() *toy {
	return &toy{stack: 2, first: func(level int) int { return level % 64 }, rule: func(level, t, action, shown int) (envwrap.Step, int) {
		step := envwrap.Step{LifeLost: t == 6}
		if action == shown%toyActions {
			step.Reward = 2
		}
		if t == variedLength(level) {
			step.Reward += variedBonus(level)
			step.End = []envwrap.End{envwrap.Terminal, envwrap.Timeout}[level%2]
		}
		return step, (shown*5 + action + 1) % 64
	}}
}

// mixer stands in for the learner where a test is about the loop. It learns nothing, but whatever it
// is given ends up in its state, and all of its state ends up in its answers.
type mixer struct {
	config dqn.Config
	state  learner.State
	batch  *dqn.Batch
	nanAt  int // the update whose loss is NaN; 0 for none
}

func mix(seed float32, values ...float32) float32 {
	for _, x := range values {
		seed = float32(math.Sin(float64(seed)*7.3 + float64(x)))
	}
	return seed
}

func digest(data []byte) float32 { return float32(crc32.ChecksumIEEE(data) % 1000) }

func (m *mixer) noise(draw nn.Noise) float32 {
	noise := make([]float32, m.Network().NoiseSize)
	if draw != nil {
		draw(noise)
	}
	return mix(0, noise...)
}

func (m *mixer) Values(observations [][]byte, noise nn.Noise, _ learner.Draw) ([]kit.QValues, error) {
	online := m.state.Online
	mood := mix(online[0], online[len(online)-1], m.noise(noise))
	estimates := make([]kit.QValues, len(observations))
	for i, observation := range observations {
		for action := range toyActions {
			q := mix(mood, digest(observation), float32(action))
			if estimates[i].Q = append(estimates[i].Q, q); m.Network().Members > 1 {
				estimates[i].Sigma = append(estimates[i].Sigma, q*q/10)
			}
		}
	}
	return estimates, nil
}

func (m *mixer) Activations(observations [][]byte, visit func(int, []float32)) error {
	for _, observation := range observations {
		for i, layer := range m.Network().Layers {
			activations := make([]float32, layer.Units)
			for unit := range min(layer.Units, 12) {
				activations[unit] = max(mix(digest(observation), float32(unit)), 0)
			}
			if len(layer.Readers) > 0 {
				visit(i, activations)
			}
		}
	}
	return nil
}

func (m *mixer) Batch() *dqn.Batch {
	if m.batch == nil {
		n := m.Network().Members * m.config.BatchSize
		views := func() (all [][][]byte) {
			for size := m.Network().Input.ObservationBytes(); len(all) < m.config.Views; {
				all = append(all, slices.Collect(slices.Chunk(make([]byte, n*size), size)))
			}
			return all
		}
		m.batch = &dqn.Batch{
			Observations: views(), Next: views(),
			Actions: make([]int64, n), Returns: make([]float32, n), Discounts: make([]float32, n), Weights: make([]float32, n),
		}
	}
	return m.batch
}

func (m *mixer) Fill(sample func(int)) {
	for i := range m.Batch().Actions {
		sample(i)
	}
}

func (m *mixer) Update(samples learner.Samples) (learner.Update, error) {
	s, b := &m.state, m.Batch()
	last := len(s.Online) - 1
	sum := mix(s.Online[0], s.Target[0], s.Means[last], s.Squares[last], float32(s.Steps[len(s.Steps)-1]), m.noise(samples.Noise), float32(samples.Variant))
	u := learner.Update{GradientNorm: 1, Reports: map[string][]float32{dqn.ReportQ: {0}}}
	for i, weight := range b.Weights {
		sum = mix(sum, digest(b.Observations[m.config.Views-1][i]), digest(b.Next[0][i]), float32(b.Actions[i]), b.Returns[i], b.Discounts[i], weight)
		u.Reports[dqn.ReportErrors] = append(u.Reports[dqn.ReportErrors], 4*sum*sum)
	}
	s.Online[0], s.Means[last], s.Squares[last] = sum, sum/2, sum*sum
	for i := range s.Steps {
		s.Steps[i]++
	}
	if u.Loss = float64(sum * sum); s.Steps[0] == m.nanAt {
		u.Loss = math.NaN()
	}
	return u, nil
}

func (m *mixer) MoveTarget(tau float64) error {
	m.state.Target[0] += float32(tau) * (m.state.Online[0] - m.state.Target[0])
	return nil
}

func clone(s learner.State) learner.State {
	return learner.State{
		Online: slices.Clone(s.Online), Target: slices.Clone(s.Target),
		Means: slices.Clone(s.Means), Squares: slices.Clone(s.Squares), Steps: slices.Clone(s.Steps),
	}
}

func (m *mixer) State() (learner.State, error) { return clone(m.state), nil }

func (m *mixer) Restore(s learner.State) error {
	m.state = clone(s)
	return nil
}

func (m *mixer) SetBuffer(t int, values []float32) error {
	copy(m.Network().Tensors[t].Of(m.state.Online), values)
	return nil
}

func (m *mixer) Network() *nn.Network { return m.config.Network }

func (m *mixer) Predict([][]byte, learner.Draw) ([][]float32, error) {
	return nil, errors.ErrUnsupported
}

func (m *mixer) SetStep(int) {}

func (m *mixer) Wait() error { return nil }

func (m *mixer) Device() string { return "cpu" }

func (m *mixer) Close() {}
