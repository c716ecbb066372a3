package train

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/replay"
)

// The files of a checkpoint. The first two are the policy, and all that the best checkpoint holds.
const (
	weightsFile = "weights.safetensors"
	scalerFile  = "reward-scaler.json"
	stateFile   = "state.json.zst"
)

// vectorFiles names the file of each of the learner's flat vectors.
func vectorFiles(s *agent.State) map[string]*[]float32 {
	return map[string]*[]float32{
		weightsFile: &s.Online, "target.safetensors": &s.Target,
		"adam-means.safetensors": &s.Means, "adam-squares.safetensors": &s.Squares,
	}
}

// saved is the state file. It has no frames and no random generators: the first are played again,
// and the second follow from the seed and the step.
type saved struct {
	Loop      state
	Seconds   float64
	AdamSteps []int
	Sampler   levelsampler.State
	Replay    []replay.State // by actor
}

// learnerState returns the learner's state, unless that is no longer worth keeping or measuring.
func (p *policy) learnerState() (agent.State, error) {
	state, err := p.learner.State()
	if err == nil && !finite(state.Online) {
		err = fmt.Errorf("a weight is not finite: %w", errDiverged)
	}
	return state, err
}

func (p *policy) policyFiles(weights []float32) rundir.Files {
	return rundir.Files{
		weightsFile: func(w io.Writer) error { return p.net.Export(w, weights) },
		scalerFile:  func(w io.Writer) error { return json.NewEncoder(w).Encode(p.scaler) },
	}
}

func (r *run) saveBest() error {
	learner, err := r.learnerState()
	if err != nil {
		return err
	}
	return r.dir.SaveBest(r.Step, r.policyFiles(learner.Online))
}

func (r *run) saveCheckpoint() error {
	learner, err := r.learnerState()
	if err != nil {
		return err
	}
	s := saved{Loop: r.state, Seconds: r.seconds(), AdamSteps: learner.Steps, Sampler: r.sampler.State()}
	for actor := range r.actors.Len() {
		s.Replay = append(s.Replay, r.replay.State(actor))
	}
	files := r.policyFiles(learner.Online)
	for name, vector := range vectorFiles(&learner) {
		files[name] = func(w io.Writer) error { return r.net.Export(w, *vector) }
	}
	files[stateFile] = func(w io.Writer) error {
		compressed, err := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1))
		if err != nil {
			return err
		}
		return errors.Join(json.NewEncoder(compressed).Encode(s), compressed.Close())
	}
	defer func() { r.checkpointed = time.Now() }()
	return r.dir.SaveCheckpoint(r.Step, files)
}

// loadPolicy restores the weights and the reward scale.
func (p *policy) loadPolicy(c rundir.Checkpoint) error {
	weights, err := p.net.Import(c.Content[weightsFile])
	if err != nil {
		return err
	}
	if err := json.Unmarshal(c.Content[scalerFile], p.scaler); err != nil {
		return err
	}
	return p.learner.Restore(agent.StateOf(p.net, weights))
}

// loadCheckpoint restores all but the replay and the actors, and returns what those are rebuilt from.
func (r *run) loadCheckpoint(c rundir.Checkpoint) ([]replay.State, error) {
	if err := r.loadPolicy(c); err != nil {
		return nil, err
	}
	compressed, err := zstd.NewReader(bytes.NewReader(c.Content[stateFile]))
	if err != nil {
		return nil, err
	}
	defer compressed.Close()
	var s saved
	decoder := json.NewDecoder(compressed)
	decoder.DisallowUnknownFields() // state that is dropped would make the resume silently inexact
	if err := decoder.Decode(&s); err != nil {
		return nil, fmt.Errorf("%s: %w", stateFile, err)
	}
	if len(s.Replay) != r.actors.Len() {
		return nil, fmt.Errorf("it has %d actors, and %s has %d", len(s.Replay), rundir.ManifestFile, r.actors.Len())
	}
	learner := agent.State{Steps: s.AdamSteps}
	for name, vector := range vectorFiles(&learner) {
		if *vector, err = r.net.Import(c.Content[name]); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	r.state = s.Loop
	r.sampler.Restore(s.Sampler)
	r.elapsed = s.Seconds
	return s.Replay, r.learner.Restore(learner)
}
