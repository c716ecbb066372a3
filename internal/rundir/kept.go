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
	all := append(headers(dir, keptName), headers(dir, checkpointName)...)
	slices.SortStableFunc(all, func(a, b Checkpoint) int { return a.Step - b.Step })
	var steps []string
	for _, header := range all {
		if header.Step != step {
			steps = append(steps, strconv.Itoa(header.Step))
			continue
		}
		c, err := readCheckpoint(filepath.Join(dir, checkpointsDir, header.Name))
		if err == nil {
			err = c.Log.verify(filepath.Join(dir, LogFile))
		}
		if err != nil {
			return c, fmt.Errorf("%s, checkpoint %s: %w", dir, header.Name, err)
		}
		return c, nil
	}
	return Checkpoint{}, fmt.Errorf("%s has no checkpoint at step %d; it has %s. --keep-checkpoints keeps the steps that it lists",
		dir, step, cmp.Or(strings.Join(slices.Compact(steps), ", "), "none"))
}

// BestAt returns the weights that were the best when a run wrote a checkpoint, or nil if there were none yet.
func BestAt(dir string, c Checkpoint) (*Checkpoint, error) {
	if c.Best == "" {
		return nil, nil
	}
	best, err := readCheckpoint(filepath.Join(dir, checkpointsDir, filepath.Base(c.Best)))
	return &best, err
}
