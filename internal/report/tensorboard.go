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
	"time"

	"github.com/dqn/dqn/internal/report/foreign"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/logging"
)

// export is a run, and the folder for its event files.
type export struct {
	run *source.Run
	dir string
}

// WriteTensorBoard writes an event file for every logged run, in dir/GROUP/GAME/seed-N.
func (r *Report) WriteTensorBoard(dir string) error {
	logs := map[string]map[source.Key][]export{} // by the log's path: a file may hold several runs, and a run be in several groups
	taken := map[string]bool{}                   // folder names, in lower case for file systems that ignore case
	for _, g := range r.loggedGroups() {
		unmarked, _, _ := strings.Cut(g.Name, provisionalMark) // whose step changes as the runs go on
		name := folderName(unmarked)
		for base, n := name, 2; taken[strings.ToLower(name)]; n++ {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		taken[strings.ToLower(name)] = true
		for _, run := range g.Wholes() {
			path := run.Source.Path
			if logs[path] == nil {
				logs[path] = map[source.Key][]export{}
			}
			e := export{run: run.Source, dir: filepath.Join(dir, name, folderName(run.Source.Games()), folderName("seed-"+run.Seed))}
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

// exportLog reads one log file, and writes the rows of each of the given runs to its event file. As with a run's own
// --tensorboard, the confusion rows of each task and split have a folder of their own.
func exportLog(path string, runs map[source.Key][]export) error {
	files := map[string]*eventFile{} // by folder
	err := source.EachRow(path, nil, func(key source.Key, row logging.Row) error {
		for _, e := range runs[key] { // none for a copy, or another game
			dir := e.dir
			if confusion, ok := row.(*logging.Confusion); ok {
				dir = filepath.Join(dir, folderName("confusion-"+confusion.Split+"-"+confusion.Task))
			}
			if files[dir] == nil {
				file, err := createEventFile(dir, e.run.Started)
				if err != nil {
					return err
				}
				files[dir] = file
			}
			if err := files[dir].board.Write(row); err != nil {
				return err
			}
		}
		return nil
	})
	for _, f := range files {
		err = errors.Join(err, f.buffer.Flush(), f.file.Close())
	}
	return err
}

// eventFile is an event file that is being written.
type eventFile struct {
	file   *os.File
	buffer *bufio.Writer
	board  *logging.TensorBoard
}

func createEventFile(dir string, started time.Time) (*eventFile, error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	file, err := os.Create(filepath.Join(dir, foreign.ExportedEvents))
	if err != nil {
		return nil, err
	}
	f := &eventFile{file: file, buffer: bufio.NewWriter(file)}
	f.board, _ = logging.NewTensorBoard(f.buffer, started) // the empty buffer takes its first record
	return f, nil
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9=.+-]+`)

// folderName turns any text into one path element of at most 120 characters, none of which is special
// to a shell or a file system.
func folderName(text string) string {
	safe := unsafeInName.ReplaceAllString(text, "_")
	short := fmt.Sprintf("%.120s", safe)
	return cmp.Or(strings.Trim(short, "_.=+-"), "unnamed")
}
