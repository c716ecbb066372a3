package train

import (
	"crypto/sha256"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// takeWeights replaces the first weights by those of the run that --init-from names, and records their digest among
// the settings, so that those can never start a run from other weights.
func (r *run) takeWeights() error {
	folder := r.settings.InitFrom
	manifest, err := rundir.ReadManifest(folder)
	if err != nil {
		return err
	}
	checkpoint, err := r.settings.firstWeights()
	if err != nil {
		return err
	}
	logged, err := rundir.LoggedConfig(folder, checkpoint)
	if err != nil {
		return err
	}
	if err := r.net.Adopt(checkpoint.Content[weightsFile], r.startWeights()); err != nil {
		return fmt.Errorf("%s has another net: %w", folder, r.settings.explainMisfit(err, logged.Settings))
	}
	// Older runs have the other value, without anyone having chosen it.
	if slices.Contains(r.settings.changedWith(setting.ChangesMeaning, logged.Settings), "scale-actions") {
		return fmt.Errorf("%s learnt with --scale-actions=%s, and would give other actions here; give that flag", folder, describe(logged.Settings, "scale-actions"))
	}
	r.settings.InitDigest = WeightsDigest(checkpoint)
	r.net.RestartTemperature(r.start)
	if manifest.Status != rundir.Finished {
		r.host.Watcher.Warn(fmt.Sprintf("%s has not finished, and its weights are those of step %d of %s", folder, checkpoint.Step, describe(logged.Settings, "steps")))
	}
	r.settings.warnOfOtherMeanings(r.host.Watcher.Warn, logged.Settings)
	if r.net.IsInjected(r.start) {
		r.host.Watcher.Warn(folder + " has had its injection, so --inject-at only lays out its heads, and makes no other")
	}
	if r.net.Normalize {
		r.inheritStatistics(r.start)
	}
	r.Parents = slices.Concat(logged.Parents, []logging.Parent{parentOf(r.settings, logged, checkpoint.Step, logging.TookWeights)})
	r.Closing = slices.Insert(r.Closing, 0, checkpointTask) // so that a resume does not need the other run
	return nil
}

// firstWeights returns the checkpoint of --init-from's run that has the weights of --init-digest, or else its latest.
func (s *Settings) firstWeights() (rundir.Checkpoint, error) {
	if s.InitDigest == "" {
		return rundir.ReadCheckpoint(s.InitFrom, rundir.Latest, weightsFile)
	}
	for checkpoint := range IntactWeights(s.InitFrom) {
		if WeightsDigest(checkpoint) == s.InitDigest {
			return checkpoint, nil
		}
	}
	return rundir.Checkpoint{}, fmt.Errorf("%s no longer has the weights that these settings began with, so they would give another run; "+
		"to take its latest all the same, add --init-digest ''", s.InitFrom)
}

// IntactWeights reads the weights alone of each of a run's checkpoints in which they are whole, the latest first.
func IntactWeights(folder string) iter.Seq[rundir.Checkpoint] {
	return rundir.IntactCheckpoints(folder, weightsFile)
}

// WeightsDigest returns the start of the weights' line in a checkpoint's SHA256SUMS.
func WeightsDigest(c rundir.Checkpoint) string {
	return fmt.Sprintf("%.6x", sha256.Sum256(c.Content[weightsFile]))
}

// explainMisfit names the flags by which another run's weights do not fit this run's network. If there are none, it
// returns the error of reading them, which speaks of tensors.
func (s *Settings) explainMisfit(err error, theirs map[string]any) error {
	var causes []string
	ours := s.Learning()
	for _, name := range differences(theirs, ours) {
		if declared := s.set.Lookup(name); declared != nil && s.mayShapeNetwork(declared) && theirs[name] != nil && ours[name] != nil {
			causes = append(causes, fmt.Sprintf("--%s is %s there and %s here", name, describe(theirs, name), describe(ours, name)))
		}
	}
	if causes == nil {
		return err
	}
	return fmt.Errorf("%s, so %w", strings.Join(causes, ", "), err)
}

// mayShapeNetwork reports whether a setting is one of the network's, or decides its inputs or outputs.
func (s *Settings) mayShapeNetwork(declared *setting.Setting) bool {
	if declared.Traits&setting.ActsAtResets != 0 { // it only draws weights
		return false
	}
	net := s.set.Lookup("net")
	return net != nil && declared.Topic == net.Topic || declared.Uses&setting.Play != 0 ||
		slices.Contains([]string{"agent", "frame-stack", "normalize-observations"}, declared.Name)
}
