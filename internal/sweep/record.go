package sweep

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dqn/dqn/internal/rundir"
)

// recordDir, in a sweep's folder, holds the record and a copy of each spec that has been run there.
const (
	recordDir    = rundir.SweepDir
	recordFile   = "runs.json"
	recordFormat = 1
)

// Record is what the latest sweep in a folder last knew. It tells what the runs' own files cannot: which have yet
// to start, which the halving has dropped, and why one was killed. A sweep never reads its own.
type Record struct {
	Format  int           `json:"format"`
	Written time.Time     `json:"written"`
	Runs    []RecordedRun `json:"runs"`
}

// RecordedRun is one run of a [Record].
type RecordedRun struct {
	Folder string `json:"folder"`
	Steps  int    `json:"steps"`
	State  State  `json:"state"`
	Cause  string `json:"cause,omitempty"`
	// Shared marks the part that some branches go on from. It ends at Steps, and is no run of the study.
	Shared bool `json:"shared,omitempty"`
}

// writeRecord writes the record, and keeps a copy of the spec.
func (p *Plan) writeRecord() error {
	record := Record{Format: recordFormat, Written: time.Now()}
	for _, r := range p.Runs {
		recorded := RecordedRun{Folder: r.Folder, Steps: r.Config.Clock().End, State: r.State, Cause: r.Cause, Shared: r.IsShared()}
		if r.IsShared() {
			recorded.Steps = r.branchAt
		}
		record.Runs = append(record.Runs, recorded)
	}
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	digest := sha256.Sum256(p.text)
	spec := filepath.Join(p.Out, recordDir, fmt.Sprintf("spec-%x.yaml", digest[:6]))
	if err := writeFile(spec, p.text); err != nil {
		return err
	}
	return writeFile(filepath.Join(p.Out, recordDir, recordFile), data)
}

// readRecord reads the record of the sweep in a folder. It is empty if there is none.
func readRecord(dir string) (record Record, err error) {
	path := filepath.Join(dir, recordDir, recordFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return record, nil
	} else if err != nil {
		return record, err
	}
	if err := json.Unmarshal(data, &record); err != nil || record.Format != recordFormat {
		return Record{}, fmt.Errorf("%s is damaged, or is a newer dqn's; the sweep's command writes it again", path)
	}
	return record, nil
}

// specCopies returns the paths of the copies of the specs that have been run in a folder.
func specCopies(dir string) (paths []string) {
	names, _ := fs.Glob(os.DirFS(dir), recordDir+"/spec-*.yaml") // the pattern is valid
	for _, name := range names {
		paths = append(paths, filepath.Join(dir, name))
	}
	return paths
}
