package source

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/setting"
)

// Request says what to read besides the scores, and how to read other people's files.
type Request struct {
	Details      bool     // the plasticity, layer and level rows, which most tables do without
	LevelHistory bool     // every level row, and not only each level's latest
	Metrics      []string // logged fields, by the tags of [logging.EachScalar]

	Split   string            // under train, another tool's training returns come before its evaluations
	Columns map[string]string // a table's own names for some of [ColumnRoles]
	Assumed map[string]string // values of [AssumedKeys], for the files that do not give them
	Tag     string            // the TensorBoard scalar that holds the score
}

// AssumedKeys lists what a [Request] can assume.
func AssumedKeys() []string { return []string{"algorithm", "game", "mode"} }

// Load reads the runs of logs, tables, run folders and trees of run folders. It warns of whatever it
// leaves out.
func Load(paths []string, request Request) (runs []*Run, warnings []string, err error) {
	l := newLoader(request)
	for _, path := range paths {
		if err := l.load(path); err != nil {
			return nil, l.warnings, err
		}
	}
	if len(l.runs) == 0 {
		return nil, l.warnings, fmt.Errorf("found no run in %s", strings.Join(paths, ", "))
	}
	l.unifyGames()
	return l.runs, l.warnings, cmp.Or(l.checkUsed(), l.checkMetrics())
}

// loader holds the state of one call of [Load].
type loader struct {
	Request
	used     map[string]bool // the parts of the request that have had an effect, as they are typed
	tags     map[string]bool // those met in the search for the request's metrics
	sampled  map[string]bool // the row types of which tags have been noted
	runs     []*Run
	warnings []string
}

func newLoader(request Request) *loader {
	return &loader{Request: request, used: map[string]bool{}, tags: map[string]bool{}, sampled: map[string]bool{}}
}

// assume returns what the request assumes for a key, or else a guess.
func (l *loader) assume(key, guess string) string {
	l.used["--assume "+key] = true
	return Plain(cmp.Or(l.Assumed[key], guess))
}

// checkUsed refuses a request of which some part applied to none of the files.
func (l *loader) checkUsed() error {
	for _, key := range slices.Sorted(maps.Keys(l.Assumed)) {
		if !l.used["--assume "+key] {
			return setting.Errorf("--assume %s has no effect: every input gives its own", key)
		}
	}
	for _, role := range slices.Sorted(maps.Keys(l.Columns)) {
		if !l.used["--column "+role] {
			return setting.Errorf("--column %s=%s has no effect: no table has that column", role, l.Columns[role])
		}
	}
	if l.Tag != "" && !l.used["--tag"] {
		return setting.Errorf("--tag has no effect: no input is another tool's TensorBoard events")
	}
	return nil
}

func (l *loader) warn(format string, args ...any) {
	l.warnings = append(l.warnings, Plain(fmt.Sprintf(format, args...)))
}

// warnOnce is for a warning that would be the same for each of many files.
func (l *loader) warnOnce(format string, args ...any) {
	if !slices.Contains(l.warnings, Plain(fmt.Sprintf(format, args...))) {
		l.warn(format, args...)
	}
}

func (l *loader) load(path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	switch kind := extension(path); {
	case info.IsDir():
		before := len(l.runs) + len(l.warnings)
		err := l.loadTree(path)
		if err == nil && len(l.runs)+len(l.warnings) == before {
			l.warn("%s adds no run", path)
		}
		return err
	case toolFileKind(path) != "":
		return l.loadToolRun(filepath.Dir(path), []string{path})
	case kind == ".csv" || kind == ".tsv" || kind == ".json" && holdsList(path):
		return l.loadTable(path)
	case slices.Contains([]string{".xlsx", ".xls", ".ods", ".parquet", ".pkl"}, kind):
		return fmt.Errorf("%s is not a format that dqn reads; save it as CSV", path)
	case slices.Contains([]string{rundir.ManifestFile, rundir.SummaryFile}, filepath.Base(path)):
		return fmt.Errorf("%s is not a log; name its folder instead", path)
	}
	return l.loadLog(path)
}

// loadTree reads the runs in a tree of folders, and outside them those of other tools. Other files there may be
// anything, such as trajectories or an earlier report, so they are read only when named.
func (l *loader) loadTree(top string) error {
	folders, err := rundir.Folders(top, func(warning string) { l.warn("%s", warning) })
	if err != nil {
		return err
	}
	for _, folder := range folders {
		switch {
		case folder.Log() != "":
			if err := l.loadLog(folder.Log()); err != nil {
				return err
			}
		case folder.IsRun():
			l.warn("%s has no %s and is left out", folder.Path, rundir.LogFile)
		default:
			l.loadOtherFolder(folder)
		}
	}
	return nil
}

// loadOtherFolder reads a folder that is no run of dqn's.
func (l *loader) loadOtherFolder(folder rundir.Folder) {
	var toolFiles []string
	for _, name := range folder.Files {
		switch path := filepath.Join(folder.Path, name); {
		case !folder.InRun && name != ExportedEvents && IsToolFile(path):
			toolFiles = append(toolFiles, path)
		case extension(path) == ".jsonl":
			l.warn("%s is not in a run's folder and is left out; name it to include it", path)
		}
	}
	if len(toolFiles) > 0 {
		if err := l.loadToolRun(folder.Path, toolFiles); err != nil {
			l.warn("%v; it is left out", err)
		}
	}
}

// extension returns a file's extension in lower case, looking through .gz.
func extension(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
}

// withFile gives read the contents of a file, unpacked if its name ends in .gz. An error names the file.
func withFile(path string, read func(io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var contents io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if contents, err = gzip.NewReader(file); errors.Is(err, io.EOF) {
			err = errors.New("the file is empty")
		}
	}
	if err == nil {
		err = read(contents)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// withText is [withFile] for a small text, which it gives as UTF-8.
func withText(path string, read func(text string) error) error {
	return withFile(path, func(contents io.Reader) error {
		data, err := textfile.Decode(contents)
		if err != nil {
			return err
		}
		return read(string(data))
	})
}
