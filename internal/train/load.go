package train

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/replay"
	"github.com/dqn/dqn/setting"
)

// loadPolicy restores the weights and the reward scale.
func (p *policy) loadPolicy(c rundir.Checkpoint) error {
	weights, err := p.net.Import(c.Content[weightsFile])
	if err != nil {
		return err
	}
	state := learner.StateOf(p.net, weights)
	if p.needs.ActsByTarget {
		if state.Target, err = p.net.Import(c.Content[targetFile]); err != nil {
			return err
		}
	}
	if err := json.Unmarshal(c.Content[scalerFile], p.scaler); err != nil {
		return err
	}
	p.agent.Model().SetStep(c.Step)
	return p.agent.Model().Restore(state)
}

// loadCheckpoint restores all but the replay and the actors, and returns what those are rebuilt from. The parent is nil
// unless another run wrote the checkpoint.
func (r *run) loadCheckpoint(c rundir.Checkpoint, parent *policy) ([]replay.State, error) {
	files := agent.Files(c.Content)
	if err := migrate.Checkpoint(files, c.Format, r.settings.Agent.Name); err != nil {
		return nil, err
	}
	var s saved
	if err := errors.Join(files.GetJSON(loopFile, loopVersion, &s), json.Unmarshal(files[scalerFile], r.scaler)); err != nil {
		return nil, err
	}
	if len(s.Replay) != r.actors.Len() {
		return nil, fmt.Errorf("it has %d actors, and %s has %d", len(s.Replay), rundir.ManifestFile, r.actors.Len())
	}
	r.state, r.elapsed = s.Loop, s.Seconds
	if r.Stage >= len(r.settings.Course.Stages) {
		return nil, fmt.Errorf("it is in stage %d, and the settings have %d", r.Stage+1, len(r.settings.Course.Stages))
	}
	r.sampler.Restore(s.Sampler)
	r.sampler.SetLevels(r.settings.Course.levels(r.Stage))
	r.agent.Model().SetStep(r.Step)

	learnt, err := r.agent.Model().State() // which says whether there is a target network
	if err != nil {
		return nil, err
	}
	learnt.Steps, learnt.Records = s.OptimizerSteps, s.Records
	if parent == nil {
		err = r.readVectors(files, &learnt)
	} else {
		err = r.adoptVectors(files, &learnt, parent)
	}
	if err != nil {
		return nil, err
	}
	if r.settings.Learner.Remedies.L2Init > 0 {
		learnt.Start = r.startWeights()
	}
	if err := r.agent.Model().Restore(learnt); err != nil {
		return nil, err
	}
	return s.Replay, r.loadComponents(files, parent != nil)
}

func (r *run) readVectors(files agent.Files, learnt *learner.State) (err error) {
	vectors := vectorFiles(learnt)
	if r.Parents != nil {
		vectors[startFile] = &r.start
	}
	for _, name := range slices.Sorted(maps.Keys(vectors)) {
		if *vectors[name], err = r.net.Import(files[name]); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// adoptVectors is readVectors for a parent's files. The layers that the parent lacks start as in a new run.
func (r *run) adoptVectors(files agent.Files, learnt *learner.State, parent *policy) error {
	own := learner.StateOf(r.net, slices.Clone(r.startWeights()))
	if own.Records = learnt.Records; learnt.Target == nil {
		own.Target = nil
	}
	if files[startFile] == nil {
		var start bytes.Buffer
		if err := parent.net.Export(&start, parent.startWeights()); err != nil {
			return err
		}
		files[startFile] = start.Bytes()
	}
	vectors := vectorFiles(&own)
	vectors[startFile] = &r.start
	for _, name := range slices.Sorted(maps.Keys(vectors)) {
		if err := r.net.Adopt(files[name], *vectors[name]); err != nil {
			return err
		}
	}
	if r.net.Temperature != parent.net.Temperature {
		r.net.RestartTemperature(own.Online)
	}
	for i, t := range r.net.Tensors {
		if theirs := slices.IndexFunc(parent.net.Tensors, func(other nn.Tensor) bool { return other.Name == t.Name }); theirs >= 0 {
			own.Steps[i] = learnt.Steps[theirs]
		}
	}
	if len(r.settings.changedWith(setting.OwnsMoments, parent.settings.Learning())) > 0 {
		clear(own.Means)
		clear(own.Squares)
		clear(own.Steps)
	}
	*learnt = own
	return nil
}

// loadComponents gives each component its files. In a branch, one that the parent lacked starts afresh.
func (r *run) loadComponents(files agent.Files, branching bool) error {
	for prefix, component := range r.components() {
		own := agent.Files{}
		for name, content := range files {
			if rest, ok := strings.CutPrefix(name, prefix); ok {
				own[rest] = content
			}
		}
		if branching && len(own) == 0 {
			continue
		}
		if err := component.Load(own); err != nil {
			return fmt.Errorf("loading %s*: %w", prefix, err)
		}
	}
	return nil
}

// keepPrecisionOf holds --precision auto on a CPU to float32, unless a run has had bf16. Its weights then still give
// the values that they gave.
func (s *Settings) keepPrecisionOf(folder string) error {
	manifest, err := rundir.ReadManifest(folder)
	s.Learner.KeepsFloat32 = !strings.Contains(manifest.LatestPlatform().Device, "bf16")
	return err
}
