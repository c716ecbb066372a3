package rundir

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"

	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/logging"
)

// Mark is a position in the log, with a checksum of all that precedes it. A checkpoint stores one, so
// that a resume can verify the log and cut off the rows that were written later.
type Mark struct {
	Bytes int64  `json:"bytes"`
	CRC32 uint32 `json:"crc32"`
}

// Write implements [io.Writer] by moving the mark past p.
func (m *Mark) Write(p []byte) (int, error) {
	m.Bytes += int64(len(p))
	m.CRC32 = crc32.Update(m.CRC32, crc32.IEEETable, p)
	return len(p), nil
}

// verify checks that the file begins as the mark says.
func (m Mark) verify(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var found Mark
	if _, err := io.Copy(&found, io.LimitReader(file, m.Bytes)); err != nil {
		return err
	}
	if found.Bytes < m.Bytes {
		return fmt.Errorf("%s has %d bytes, fewer than the %d that it had then", LogFile, found.Bytes, m.Bytes)
	}
	if found != m {
		return fmt.Errorf("%s has been changed since", LogFile)
	}
	return nil
}

// Log is the file metrics.jsonl, open for appending.
type Log struct {
	file *os.File
	mark Mark
}

// openLog opens the log for appending, and cuts it back to a mark that the caller has verified.
func openLog(path string, mark Mark) (*Log, error) {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	if err := file.Truncate(mark.Bytes); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &Log{file, mark}, nil
}

// Write appends whole lines. If it fails, as on a full disk, it leaves none half written.
func (l *Log) Write(lines []byte) (int, error) {
	if _, err := l.file.Write(lines); err != nil {
		return 0, errors.Join(err, l.file.Truncate(l.mark.Bytes))
	}
	return l.mark.Write(lines)
}

// Sync puts the log safely on disk, and returns its mark.
func (l *Log) Sync() (Mark, error) { return l.mark, l.file.Sync() }

// ReadLog calls visit with each line of a run's log, up to where it stood at a checkpoint.
func ReadLog(dir string, c Checkpoint, visit func(line []byte) error) error {
	file, err := os.Open(filepath.Join(dir, LogFile))
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewScanner(io.LimitReader(file, c.Log.Bytes))
	lines.Buffer(nil, math.MaxInt) // a config row may list a million levels
	for lines.Scan() {
		if err := visit(lines.Bytes()); err != nil {
			return err
		}
	}
	return lines.Err()
}

// LoggedConfig returns the config row that held at a checkpoint, upgraded.
func LoggedConfig(dir string, c Checkpoint) (config logging.Config, err error) {
	err = ReadLog(dir, c, func(line []byte) error {
		if !bytes.HasPrefix(line, []byte(`{"type":"config"`)) {
			return nil
		}
		config = logging.Config{}
		return json.Unmarshal(line, &config)
	})
	migrate.UpgradeRow(&config)
	return config, err
}
