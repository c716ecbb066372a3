package rundir

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/dqn/dqn/logging"
)

// EvaluationsDir is the folder in a run's that holds what was later measured with its saved weights. Each file in it
// is a short log: a config row that lists one task, and then eval, level or baseline rows.
const EvaluationsDir = "evaluations"

// StoreEvaluation writes such a file, whole or not at all, in place of any earlier answer to the same question.
// It needs no lock, since the run itself never touches these.
func StoreEvaluation(run string, step int, question string, rows []logging.Row) error {
	var content bytes.Buffer
	writer := logging.NewWriter(&content)
	for _, row := range rows {
		if err := writer.Write(row); err != nil {
			return err
		}
	}
	folder := filepath.Join(run, EvaluationsDir)
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	name := fmt.Sprintf("step-%d-%.6x.jsonl", step, sha256.Sum256([]byte(question)))
	return renameio.WriteFile(filepath.Join(folder, name), content.Bytes(), 0o666, renameio.WithTempDir(folder))
}
