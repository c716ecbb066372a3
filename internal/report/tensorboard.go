package report

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/foreign"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

// export is the event files of one run. Each is opened when its first row is read.
type export struct {
	run   *source.Run
	dir   string
	files map[string]*eventFile // by folder within dir
}

type eventFile struct {
	file   *os.File
	buffer *bufio.Writer
	events *logging.TensorBoard
}

// WriteTensorBoard writes an event file for every logged run, in dir/GROUP/GAME/seed-N.
func (r *Report) WriteTensorBoard(dir string) error {
	logs := map[string]map[source.Key][]*export{} // by the log's path: a file may hold several runs, and a run be in several groups
	taken := map[string]bool{}                    // folder names, in lower case for file systems that ignore case
	for _, g := range r.loggedGroups() {
		base := folderName(g.stableName)
		name := base
		for n := 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		taken[strings.ToLower(name)] = true
		for _, run := range g.Members {
			path := run.Source.Path
			if logs[path] == nil {
				logs[path] = map[source.Key][]*export{}
			}
			e := &export{run: run.Source, files: map[string]*eventFile{}, dir: filepath.Join(dir, name, folderName(run.Game), folderName("seed-"+run.Seed))}
			logs[path][run.Source.Key] = append(logs[path][run.Source.Key], e)
		}
	}
	if len(logs) == 0 {
		return errors.New("--tensorboard needs a run's log: a table of scores has no curves")
	}
	for _, path := range slices.Sorted(maps.Keys(logs)) {
		if err := exportLog(path, logs[path]); err != nil {
			return err
		}
	}
	return nil
}

// exportLog reads one log file, and writes the rows of each of the given runs to its event file.
func exportLog(path string, runs map[source.Key][]*export) error {
	_, err := source.EachRow(path, nil, func(key source.Key, row logging.Row) error {
		for _, e := range runs[key] { // none for a copy, or another game
			if err := e.write(row); err != nil {
				return err
			}
		}
		return nil
	})
	for _, e := range slices.Concat(slices.Collect(maps.Values(runs))...) {
		for _, f := range e.files {
			err = errors.Join(err, f.buffer.Flush(), f.file.Close())
		}
	}
	return err
}

// write adds a row to the run's file or, as a run's own --tensorboard does, a confusion row to its split's.
func (e *export) write(row logging.Row) error {
	folder := ""
	if confusion, ok := row.(*logging.Confusion); ok {
		folder = folderName("confusion-" + confusion.Split)
	}
	if e.files[folder] == nil {
		dir := filepath.Join(e.dir, folder)
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
		file, err := os.Create(filepath.Join(dir, foreign.ExportedEvents))
		if err != nil {
			return err
		}
		f := &eventFile{file: file, buffer: bufio.NewWriter(file)}
		e.files[folder] = f
		if f.events, err = logging.NewTensorBoard(f.buffer, e.run.Started); err != nil {
			return err
		}
	}
	return e.files[folder].events.Write(row)
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9=.+-]+`)

// folderName turns any text into one path element of at most 120 characters, none of which is special
// to a shell or a file system.
func folderName(text string) string {
	safe := unsafeInName.ReplaceAllString(text, "_")
	short := fmt.Sprintf("%.120s", safe)
	return cmp.Or(strings.Trim(short, "_.=+-"), "unnamed")
}
