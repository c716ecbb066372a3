package rundir

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// KeepCheckpoint writes a checkpoint that is never pruned, for branches to start from.
func (d *Dir) KeepCheckpoint(step int, files Files) error {
	mark, err := d.Log.Sync()
	if err != nil {
		return err
	}
	return d.write(Checkpoint{Name: filepath.Base(d.KeptFolder(step)), Step: step, Log: mark, Best: d.best}, files)
}

// KeptFolder returns where the kept checkpoint of a step is, if there is one.
func (d *Dir) KeptFolder(step int) string {
	return d.file(checkpointsDir, "kept-step-"+strconv.Itoa(step))
}

// dropKeptAfter removes the kept checkpoints whose rows a resume cuts from the log. They are written again.
func (d *Dir) dropKeptAfter(log Mark) (err error) {
	for _, c := range headers(d.Path, keptName) {
		if c.Log.Bytes > log.Bytes {
			err = errors.Join(err, os.RemoveAll(d.file(checkpointsDir, c.Name)))
		}
	}
	return err
}

// headers returns what a run's checkpoints of one kind say of themselves, unverified, where that can be read.
func headers(dir string, pattern *regexp.Regexp) (all []Checkpoint) {
	for _, name := range list(dir, pattern) {
		c := Checkpoint{Name: name}
		header, err := os.ReadFile(filepath.Join(dir, checkpointsDir, name, headerFile))
		if err != nil {
			continue
		}
		if err := json.Unmarshal(header, &c); err == nil {
			all = append(all, c)
		}
	}
	return all
}

// CheckpointAt returns a run's whole checkpoint of a step: a kept one, or one of the two newest. It changes
// nothing, and needs no lock.
func CheckpointAt(dir string, step int) (Checkpoint, error) {
	name, err := nameAt(dir, step)
	if err != nil {
		return Checkpoint{}, err
	}
	c, err := readCheckpoint(filepath.Join(dir, checkpointsDir, name))
	if err == nil {
		err = c.Log.verify(filepath.Join(dir, LogFile))
	}
	if err != nil {
		return c, fmt.Errorf("%s, checkpoint %s: %w", dir, name, err)
	}
	return c, nil
}

// nameAt returns the name of such a checkpoint.
func nameAt(dir string, step int) (string, error) {
	all := append(headers(dir, keptName), headers(dir, checkpointName)...)
	slices.SortStableFunc(all, func(a, b Checkpoint) int { return a.Step - b.Step })
	var steps []string
	for _, header := range all {
		if header.Step == step {
			return header.Name, nil
		}
		steps = append(steps, strconv.Itoa(header.Step))
	}
	return "", fmt.Errorf("%s has no checkpoint at step %d; it has %s. --keep-checkpoints keeps the steps that it lists",
		dir, step, cmp.Or(strings.Join(slices.Compact(steps), ", "), "none"))
}

// SavedSteps returns the steps of a run's kept checkpoints and of its latest, in order.
func SavedSteps(dir string) (steps []int) {
	for _, c := range headers(dir, keptName) {
		steps = append(steps, c.Step)
	}
	if ordinary := headers(dir, checkpointName); ordinary != nil {
		steps = append(steps, ordinary[0].Step)
	}
	slices.Sort(steps)
	return slices.Compact(steps)
}

// BestAt returns the weights that were the best when a run wrote a checkpoint, or nil if there were none yet.
func BestAt(dir string, c Checkpoint) (*Checkpoint, error) {
	if c.Best == "" {
		return nil, nil
	}
	best, err := readCheckpoint(filepath.Join(dir, checkpointsDir, filepath.Base(c.Best)))
	return &best, err
}
