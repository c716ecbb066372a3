package train

import (
	"errors"
	"fmt"

	"github.com/dqn/dqn/internal/evaluate"
	"github.com/dqn/dqn/internal/rundir"
)

// Frozen is a run's saved weights, ready to play. It never writes to the run's folder.
type Frozen struct {
	*evaluate.Evaluator
	Settings *Settings
	Step     int // at which the weights were saved

	policy *policy
}

// OpenFrozen loads the weights that [rundir.ReadCheckpoint] finds. The run may still be training.
// The settings are those of its manifest for one task, as they are to hold on this machine.
func OpenFrozen(host Host, path, which string, s *Settings) (*Frozen, error) {
	checkpoint, err := rundir.ReadCheckpoint(path, which, weightsFile, scalerFile, targetFile)
	if err != nil {
		return nil, err
	}
	if err := s.keepPrecisionOf(path); err != nil {
		return nil, err
	}
	p, err := openPolicy(host, s)
	if err != nil {
		return nil, err
	}
	if err := p.loadPolicy(checkpoint); err != nil {
		return nil, errors.Join(fmt.Errorf("%s does not fit these observations and actions: %w", path, err), p.close())
	}
	return &Frozen{Evaluator: p.evaluators[0], Settings: s, Step: checkpoint.Step, policy: p}, nil
}

// Close frees the network and the environments.
func (f *Frozen) Close() error { return f.policy.close() }
