package train

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"strings"
	"time"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/levelsampler"
	"github.com/dqn/dqn/replay"
)

// The files of a checkpoint. The first two are the policy, with the third if that acts, and all that the best
// checkpoint holds.
const (
	weightsFile = "weights.safetensors"
	scalerFile  = "reward-scaler.json"
	targetFile  = "target.safetensors"
	startFile   = "start.safetensors" // only in a run that has a parent

	loopFile, loopVersion = "loop", 1
	// Each component's files have its own prefix.
	agentPrefix, auxiliaryPrefix, hookPrefix, samplerPrefix = "agent.", "auxiliary.", "hook.", "sampler."
)

// vectorFiles names the file of each of the learner's flat vectors.
func vectorFiles(s *learner.State) map[string]*[]float32 {
	files := map[string]*[]float32{weightsFile: &s.Online, "adam-means.safetensors": &s.Means, "adam-squares.safetensors": &s.Squares}
	if s.Target != nil {
		files[targetFile] = &s.Target
	}
	return files
}

// saved is the loop's file. It has no random generators, since those follow from the seed and the step.
type saved struct {
	Loop           state              `json:"loop"`
	Seconds        float64            `json:"seconds"`
	OptimizerSteps []int              `json:"optimizer_steps"`
	Records        learner.Records    `json:"records,omitzero"`
	Sampler        levelsampler.State `json:"sampler"`
	Replay         []replay.State     `json:"replay"` // by actor
}

// components returns what else has files in a checkpoint, by the prefix of their names.
func (r *run) components() map[string]agent.Stateful {
	components := map[string]agent.Stateful{agentPrefix: r.agent}
	if r.needs.Auxiliaries != nil {
		components[auxiliaryPrefix] = r.needs.Auxiliaries
	}
	if r.curriculum != nil {
		components[samplerPrefix+string(r.settings.LevelChoice.Strategy)+"."] = r.curriculum
	}
	for name, hook := range r.hooks {
		if stateful, ok := hook.(agent.Stateful); ok {
			components[hookPrefix+name+"."] = stateful
		}
	}
	return components
}

// learnerState returns the learner's state, unless that is no longer worth keeping or measuring.
func (p *policy) learnerState() (learner.State, error) {
	state, err := p.agent.Model().State()
	if err == nil && !learner.Finite(state.Online...) {
		err = fmt.Errorf("a weight is not finite: %w", learner.ErrDiverged)
	}
	return state, err
}

func (p *policy) exporter(vector []float32) func(io.Writer) error {
	return func(w io.Writer) error { return p.net.Export(w, vector) }
}

func (p *policy) policyFiles(weights, target []float32) rundir.Files {
	files := rundir.Files{weightsFile: p.exporter(weights), scalerFile: func(w io.Writer) error { return json.NewEncoder(w).Encode(p.scaler) }}
	if p.needs.ActsByTarget {
		files[targetFile] = p.exporter(target)
	}
	return files
}

func (r *run) saveBest() error {
	learnt, err := r.learnerState()
	if err != nil {
		return err
	}
	return r.dir.SaveBest(r.Step, r.policyFiles(learnt.Online, learnt.Target))
}

func (r *run) saveCheckpoint() error {
	defer func() { r.checkpointed = time.Now() }()
	return r.save(r.dir.SaveCheckpoint)
}

// save gives all of a checkpoint's files to a function that writes them.
func (r *run) save(write func(step int, files rundir.Files) error) error {
	learnt, err := r.learnerState()
	if err != nil {
		return err
	}
	actors, frames := r.saveReplay()
	states, err := r.stateFiles(learnt, actors)
	if err != nil {
		return err
	}
	files := r.policyFiles(learnt.Online, learnt.Target)
	for name, vector := range vectorFiles(&learnt) {
		files[name] = r.exporter(*vector)
	}
	if r.Parents != nil {
		files[startFile] = r.exporter(r.startWeights())
	}
	maps.Copy(files, rundir.Holding(states))
	maps.Copy(files, frames)
	return write(r.Step, files)
}

// stateFiles returns the loop's file, and those of every component.
func (r *run) stateFiles(learnt learner.State, actors []replay.State) (agent.Files, error) {
	s := saved{Loop: r.state, Seconds: r.seconds(), OptimizerSteps: learnt.Steps, Records: learnt.Records, Sampler: r.sampler.State(), Replay: actors}
	all := agent.Files{}
	for prefix, component := range r.components() {
		own := agent.Files{}
		if err := component.Save(own); err != nil {
			return nil, fmt.Errorf("saving %s*: %w", prefix, err)
		}
		for name, content := range own {
			if strings.ContainsAny(name, "/\n") {
				return nil, fmt.Errorf("saving %s*: %q cannot be a file's name", prefix, name)
			}
			all[prefix+name] = content
		}
	}
	return all, all.PutJSON(loopFile, loopVersion, s)
}
