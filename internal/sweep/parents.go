package sweep

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// pinParents gives every run that has yet to take its first weights from a parent the digest of those weights. All of a
// sweep's runs from one parent take the same, though the parent may have gone on since the first did.
func (p *Plan) pinParents() error {
	type source struct{ folder, digest string } // as the spec gives them
	var parents []source
	children := map[source][]*Run{}
	for _, r := range p.Runs {
		if parent := (source{r.first().InitFrom, r.first().InitDigest}); parent.folder != "" && r.shared == nil {
			if children[parent] == nil {
				parents = append(parents, parent)
			}
			children[parent] = append(children[parent], r)
		}
	}
	for _, parent := range parents {
		waiting := slices.DeleteFunc(slices.Clone(children[parent]), func(r *Run) bool { return !r.needsWeights() })
		if len(waiting) == 0 {
			continue
		}
		offered, err := p.weightsOf(parent.folder)
		if err != nil {
			return setting.Errorf("%s: init-from: %w", p.path, err)
		}
		digest, err := p.chooseWeights(offered, children[parent])
		if err != nil {
			return setting.Errorf("%s: init-from %s %w", p.path, parent.folder, err)
		}
		for _, r := range waiting {
			r.first().InitDigest = digest
		}
	}
	return nil
}

// needsWeights reports whether a run has yet to take its first weights from the run that init-from names.
func (r *Run) needsWeights() bool {
	return r.first().InitFrom != "" && r.shared == nil && r.platforms == nil && r.State != Blocked && r.State != Finished
}

// weights identifies those of one checkpoint.
type weights struct {
	digest string
	run    string // the id of the run that has them
	step   int
}

// weightsOf lists the weights that a run could give, the latest first.
func (p *Plan) weightsOf(parent string) (offered []weights, err error) {
	m, err := rundir.ReadManifest(parent)
	if err != nil {
		return nil, err
	}
	for checkpoint := range train.IntactWeights(parent) {
		offered = append(offered, weights{digest: train.WeightsDigest(checkpoint), run: m.ID, step: checkpoint.Step})
	}
	if offered == nil {
		return nil, fmt.Errorf("%s has no checkpoint to take weights from", parent)
	}
	if m.Status != rundir.Finished {
		p.warn(fmt.Sprintf("%s, whose weights the runs start from, has not finished; it is at step %d", parent, offered[0].step))
	}
	return offered, nil
}

// chooseWeights returns the digest of the weights that some runs of one parent have taken or are to take, or else
// of the latest. Its error completes a sentence about the parent.
func (p *Plan) chooseWeights(offered []weights, children []*Run) (string, error) {
	if named := children[0].first().InitDigest; named != "" {
		if offered = slices.DeleteFunc(offered, func(w weights) bool { return w.digest != named }); len(offered) == 0 {
			return "", fmt.Errorf("has no weights with the init-digest %s", named)
		}
	}
	for _, r := range children {
		if r.platforms == nil {
			continue
		}
		if offered = slices.DeleteFunc(offered, p.otherThanTakenBy(r)); len(offered) == 0 {
			return "", fmt.Errorf("no longer has the weights of %s, so the new runs would start from others; "+
				"give another --out to run all from its latest", r.Folder)
		}
	}
	// A run that is waiting in Slurm's queue has been told its weights.
	for _, r := range children {
		prepared, _ := p.storedIn(r.Folder)
		if i := slices.IndexFunc(offered, func(w weights) bool { return w.digest == prepared["init-digest"] }); i >= 0 {
			return offered[i].digest, nil
		}
	}
	return offered[0].digest, nil
}

// otherThanTakenBy returns a test for weights that are not those that a run began with.
func (p *Plan) otherThanTakenBy(r *Run) func(weights) bool {
	stored, _ := p.storedIn(r.Folder)
	if digest, _ := stored["init-digest"].(string); digest != "" {
		return func(w weights) bool { return w.digest != digest }
	}
	parent, known := loggedParent(p.dir(r)) // an earlier release stored no digest
	return func(w weights) bool { return known && (w.run != parent.Run || w.step != parent.Step) }
}

// loggedParent returns the run from which another took its first weights, as that one's log has it.
func loggedParent(dir string) (_ logging.Parent, known bool) {
	log, err := os.Open(filepath.Join(dir, rundir.LogFile))
	if err != nil {
		return logging.Parent{}, false
	}
	defer log.Close()
	for row, err := range logging.NewReader(log, "config").Rows() {
		if config, ok := row.(*logging.Config); err == nil && ok && len(config.Parents) > 0 {
			return config.Parents[len(config.Parents)-1], true
		}
		break
	}
	return logging.Parent{}, false
}
