package archive

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"

	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/logging"
	"github.com/dqn/dqn/setting"
)

// run is a run that goes into the archive.
type run struct {
	source rundir.Folder
	// As they are stored. A run may lack either.
	storedManifest, storedRow []byte
	evaluations               []string // the paths of those of its saved weights

	// The rest are redacted.
	folder           string
	manifestFile     []byte
	manifest         rundir.Manifest
	first, last      logging.Config // its log's config rows; the last is known once that has been archived
	redactedSettings map[string]any
	withholds        bool // a text of its settings may be a secret, and is replaced
	altered          bool // a setting that decides what it learns is replaced, so it cannot be repeated as it stands
}

// readRun reads a run's manifest, if it has one, and its log's first row.
func readRun(source rundir.Folder) (*run, error) {
	one := &run{source: source}
	_, err := rundir.ReadManifest(source.Path)
	if err == nil { // It is archived without upgrades, so that the release that made the run can repeat it.
		one.storedManifest, err = os.ReadFile(filepath.Join(source.Path, rundir.ManifestFile))
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	names, _ := fs.Glob(os.DirFS(source.Path), rundir.EvaluationsDir+"/[^.]*.jsonl") // the pattern is valid
	for _, name := range names {
		one.evaluations = append(one.evaluations, filepath.Join(source.Path, name))
	}
	one.storedRow, err = firstConfigRow(source.Log())
	return one, err
}

// firstConfigRow returns a log's first line, or nil if that is no config row.
func firstConfigRow(path string) (row []byte, err error) {
	err = textfile.With(path, func(log io.Reader) error {
		line, err := bufio.NewReader(textfile.NewReader(log)).ReadBytes('\n')
		if json.Valid(line) && gjson.GetBytes(line, "type").Str == "config" {
			row = line
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	return row, err
}

// redactRun fills in what the archive says of a run outside its log.
func (r *redactor) redactRun(one *run) (err error) {
	one.first, one.manifest = logging.Config{}, rundir.Manifest{}
	if one.storedRow != nil {
		if one.first, err = decodeConfig(r.appendJSON(nil, place{}, gjson.ParseBytes(one.storedRow))); err != nil {
			return err
		}
	}
	for _, path := range one.evaluations { // so that their texts have their place in the order of placeholders
		row, err := firstConfigRow(path)
		if err != nil {
			return err
		}
		r.appendJSON(nil, place{}, gjson.ParseBytes(row))
	}
	one.redactedSettings = one.first.Settings
	stored := gjson.GetBytes(one.storedRow, "settings")
	if one.storedManifest != nil {
		if one.manifestFile, err = r.jsonFile(one.storedManifest); err != nil {
			return err
		}
		if err := json.Unmarshal(one.manifestFile, &one.manifest); err != nil {
			return err
		}
		one.redactedSettings, stored = one.manifest.Config, gjson.GetBytes(one.storedManifest, "config")
	}

	before := r.withholdings
	r.appendJSON(nil, place{key: "settings"}, stored)
	one.withholds = r.withholdings > before

	original, _ := stored.Value().(map[string]any)
	changed := setting.Differences(original, one.redactedSettings)
	maps.DeleteFunc(changed, func(name string, _ any) bool {
		s := r.settings[name]
		return s != nil && s.Scope == setting.Process || name == "python"
	})
	one.altered = len(changed) > 0
	return nil
}

func decodeConfig(line []byte) (config logging.Config, err error) {
	for row, err := range logging.NewReader(bytes.NewReader(line), "config").Rows() {
		if err != nil {
			return config, errors.Unwrap(err) // without a line's number, which is not the log's
		}
		config = *row.(*logging.Config)
	}
	return config, nil
}

// jsonFile returns a small file of JSON, redacted.
func (r *redactor) jsonFile(data []byte) ([]byte, error) {
	if r.KeepSecrets {
		return data, nil
	}
	if !json.Valid(data) {
		return nil, errors.New("it is not JSON")
	}
	var indented bytes.Buffer
	err := json.Indent(&indented, r.appendJSON(nil, place{}, gjson.ParseBytes(data)), "", "  ")
	return append(indented.Bytes(), '\n'), err
}

// copyLog writes a log, redacted, a row at a time, and returns its last config row. It leaves out a line that is still being written.
func (r *redactor) copyLog(ctx context.Context, w io.Writer, path string) (last logging.Config, err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	buffered := bufio.NewWriterSize(w, 1<<16)
	var redacted []byte
	copyRow := func(rowType string, line []byte) {
		redacted = append(r.appendJSON(redacted[:0], place{}, gjson.ParseBytes(line)), '\n')
		if _, err := buffered.Write(redacted); err != nil {
			stop(fmt.Errorf("cannot write the archive: %w", err))
		}
		if rowType != "config" {
			return
		}
		var err error
		if last, err = decodeConfig(redacted); err != nil {
			stop(fmt.Errorf("%s: %w", path, err))
		}
	}
	err = textfile.With(path, func(log io.Reader) error {
		rows := logging.NewReader(readerUntil{ctx, log}, "no type") // so that every row is skimmed
		rows.Skim(copyRow)
		for _, err := range rows.Rows() {
			return err
		}
		return nil
	})
	if err := cmp.Or(context.Cause(ctx), err); err != nil {
		return last, err
	}
	return last, buffered.Flush()
}

// readerUntil reads until a context ends.
type readerUntil struct {
	ctx context.Context
	io.Reader
}

func (r readerUntil) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
