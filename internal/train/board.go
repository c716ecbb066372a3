package train

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/logging"
)

const eventsPrefix = "events.out.tfevents.dqn."

// boards are a run's TensorBoard events. Each split's confusion rows go to a folder of their own, so that
// TensorBoard draws the three as runs in one chart.
type boards struct {
	dir   *rundir.Dir
	open  map[string]*logging.TensorBoard // by folder, within the run's
	files []*os.File
}

// openBoard replaces the run's TensorBoard events by those of its log, which a resume may have cut,
// and has the rows to come written there too.
func (r *run) openBoard() (io.Closer, error) {
	b := &boards{dir: r.dir, open: map[string]*logging.TensorBoard{}}
	_, err := b.in("")
	if err == nil {
		err = copyLog(b, filepath.Join(r.dir.Path, rundir.LogFile))
	}
	if err != nil {
		return nil, errors.Join(err, b.Close())
	}
	r.sinks = append(r.sinks, b)
	return b, nil
}

func (b *boards) Write(row logging.Row) error {
	folder := ""
	if confusion, ok := row.(*logging.Confusion); ok {
		folder = "confusion-" + confusion.Split
		if confusion.Task != "" {
			folder += "-" + rundir.SafeName(confusion.Task)
		}
	}
	board, err := b.in(folder)
	if err != nil {
		return err
	}
	return board.Write(row)
}

// in returns a folder's board, which it opens in place of any earlier process's. Each process uses a new name, since a
// TensorBoard that is watching would not notice a file that shrinks.
func (b *boards) in(folder string) (*logging.TensorBoard, error) {
	if board := b.open[folder]; board != nil {
		return board, nil
	}
	path := filepath.Join(b.dir.Path, folder)
	err := os.MkdirAll(path, 0o777)
	entries, _ := os.ReadDir(path) // if that fails, so does creating the file
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), eventsPrefix) {
			err = errors.Join(err, os.Remove(filepath.Join(path, entry.Name())))
		}
	}
	if err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(path, fmt.Sprintf("%s%04d", eventsPrefix, len(b.dir.Manifest.Resumes))))
	if err != nil {
		return nil, err
	}
	b.files = append(b.files, file)
	b.open[folder], err = logging.NewTensorBoard(file, b.dir.Manifest.Started)
	return b.open[folder], err
}

func (b *boards) Close() (err error) {
	for _, file := range b.files {
		err = errors.Join(err, file.Close())
	}
	return err
}

func copyLog(to sink, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for row, err := range logging.NewReader(file).Rows() {
		if err != nil {
			return err
		}
		if err := to.Write(row); err != nil {
			return err
		}
	}
	return nil
}
