package replay_test

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/dqn/dqn/replay"
)

const frameBytes = 512

// game is a deterministic environment with numbered frames. A level decides an episode's length and
// how it ends. Frames differ from their neighbours in a few bytes, so that most are stored as deltas.
type game struct {
	level, t int
	salt     byte // changes the frames, as a new version of a game would
}

func (g *game) frame() []byte {
	frame := make([]byte, frameBytes)
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], uint64(g.level+g.t/50))
	_, _ = rand.NewChaCha8(key).Read(frame)
	binary.LittleEndian.PutUint64(frame, uint64(g.level))
	binary.LittleEndian.PutUint64(frame[8:], uint64(g.t))
	frame[16] = g.salt
	return frame
}

func (g *game) Start(level int) ([]byte, error) {
	g.level, g.t = level, 0
	return g.frame(), nil
}

func (g *game) Step(action int, _ []float32) (replay.Step, error) {
	g.t++
	step := replay.Step{Action: action, Reward: float32(g.t*action%7) - 3, Frame: g.frame()}
	step.Score = float64(step.Reward)
	length := []int{1, 2, 3, 7, 40, 130}[g.level%6]
	if step.End = g.t == length; !step.End {
		step.Terminal = (g.level+g.t)%11 == 0 // a lost life
		return step, nil
	}
	switch g.level / 6 % 3 {
	case 0: // a death without a last frame
		step.Terminal, step.Frame = true, nil
	case 1: // a death with one
		step.Terminal = true
	} // otherwise a time-out
	return step, nil
}

// twin is the replay done by brute force: it keeps everything, uncompressed.
type twin struct {
	config replay.Config
	moves  [][]move // by actor
}

type move struct {
	replay.Step
	level  int
	frames [][]byte // the episode's frames up to the one acted on
}

type sample struct {
	replay.Transition
	Level             int
	Observation, Next []byte
}

func (w *twin) stack(frames [][]byte) []byte {
	padded := append(slices.Repeat(frames[:1], w.config.Stack), frames...)
	return slices.Concat(padded[len(padded)-w.config.Stack:]...)
}

func (w *twin) held(actor int) []move {
	share := w.config.Capacity / w.config.Actors
	if actor < w.config.Capacity%w.config.Actors {
		share++
	}
	return w.moves[actor][max(len(w.moves[actor])-share, 0):]
}

// samples returns every complete window, actor by actor and oldest first.
func (w *twin) samples() []sample {
	var all []sample
	for actor := range w.moves {
		moves := w.held(actor)
		for i, first := range moves {
			total := 0.0
			for k, m := range moves[i:] {
				total += math.Pow(w.config.Gamma, float64(k)) * float64(m.Reward)
				if k+1 < w.config.Window && !m.Terminal && !m.End {
					continue
				}
				s := sample{replay.Transition{Action: first.Action, Vector: first.Vector, Return: float32(total)}, first.level, w.stack(first.frames), nil}
				if s.Next = make([]byte, len(s.Observation)); !m.Terminal {
					s.Discount = float32(math.Pow(w.config.Gamma, float64(k+1)))
					s.Next = w.stack(append(slices.Clone(m.frames), m.Frame))
				}
				all = append(all, s)
				break
			}
		}
	}
	return all
}

// session plays random levels into a buffer and its twin.
type session struct {
	twin
	buffer *replay.Buffer
	games  []game
	frames [][][]byte // of each actor's episode; nil between episodes
	rng    *rand.Rand
}

func newSession(config replay.Config, seed uint64) *session {
	return &session{
		twin: twin{config, make([][]move, config.Actors)}, buffer: must(replay.New(config)),
		games: make([]game, config.Actors), frames: make([][][]byte, config.Actors), rng: rand.New(rand.NewPCG(seed, 0)),
	}
}

func (s *session) play(steps int) {
	for range steps {
		actor := s.rng.IntN(s.config.Actors)
		g := &s.games[actor]
		if s.frames[actor] == nil {
			s.frames[actor] = [][]byte{must(g.Start(math.MaxInt32 - s.rng.IntN(1000)))}
			check(s.buffer.Start(actor, g.level, s.frames[actor][0]))
		}
		step := must(g.Step(s.rng.IntN(18), nil))
		check(s.buffer.Add(actor, step))
		s.moves[actor] = append(s.moves[actor], move{step, g.level, s.frames[actor]})
		if s.frames[actor] = append(slices.Clip(s.frames[actor]), step.Frame); step.End {
			s.frames[actor] = nil
		}
	}
}

func readAll(b *replay.Buffer, config replay.Config) []sample {
	var all []sample
	for i := range b.Ready() {
		dirty := func() []byte { return slices.Repeat([]byte{0xAA}, config.Stack*config.FrameBytes) }
		s := sample{Level: b.Level(b.At(i)), Observation: dirty(), Next: dirty()}
		s.Transition = b.Read(b.At(i), s.Observation, s.Next)
		all = append(all, s)
	}
	return all
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
