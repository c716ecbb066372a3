// Package archive packs runs for a paper's supplement: their specs, settings, logs and builds, from which a
// reader can make every report again, and repeat any run. Checkpoints are left out.
package archive

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/google/renameio/v2"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/sweep"
	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/logging"
)

// Options say how an archive is made.
type Options struct {
	Program string // the command that runs dqn
	// Anonymous leaves out every absolute path and mail address, the users whose home folders the runs name,
	// and the words in Hidden.
	Anonymous bool
	Hidden    []string
	Warn      func(message string)
}

// run is a run that goes into the archive.
type run struct {
	source   rundir.Folder
	folder   string          // its folder in the archive
	manifest rundir.Manifest // zero if it has only a log
	data     []byte          // the manifest as it is archived
	config   logging.Config  // its log's last, once that has been archived
}

// packer is one call of [Write].
type packer struct {
	Options
	scrubber *scrubber // nil unless the archive is anonymous
	top      string    // the folder that the archive unpacks to
	files    container
	names    map[string]bool // of the files so far
}

// Write packs the runs in a folder into the file out, and returns their number. That file's name decides the
// format, and the file appears only once it is whole.
func Write(ctx context.Context, dir, out string, options Options) (runs int, err error) {
	open, top, err := formatOf(out)
	if err != nil {
		return 0, err
	}
	tree, err := sweep.Find(dir, options.Warn)
	if err != nil {
		return 0, err
	}
	p := &packer{Options: options, names: map[string]bool{}}
	list, err := p.readRuns(tree.Runs)
	if err != nil {
		return 0, err
	}
	if len(list) == 0 {
		return 0, fmt.Errorf("found no run with a log in %s", dir)
	}
	if p.Anonymous {
		if err := p.anonymise(list); err != nil {
			return 0, err
		}
	}

	file, err := renameio.NewPendingFile(out, renameio.WithTempDir(filepath.Dir(out)), renameio.WithPermissions(0o666))
	if err != nil {
		return 0, fmt.Errorf("cannot write %s: %w", out, err)
	}
	defer func() { err = errors.Join(err, file.Cleanup()) }()
	buffered := bufio.NewWriter(file)
	p.top, p.files = p.scrubber.words(top), open(buffered)
	if err := p.pack(ctx, list, tree.Specs); err != nil {
		return 0, err
	}
	if err := errors.Join(p.files.Close(), buffered.Flush()); err != nil {
		return 0, err
	}
	return len(list), file.CloseAtomicallyReplace()
}

// readRuns reads the manifest of each run that has a log, and warns of what a reader would miss.
func (p *packer) readRuns(found []sweep.Found) (list []*run, err error) {
	unfinished := 0
	for _, f := range found {
		if f.Log() == "" {
			continue
		}
		r := &run{source: f.Folder, folder: path.Join("runs", filepath.ToSlash(f.Name))}
		if r.manifest, err = rundir.ReadManifest(f.Path); errors.Is(err, fs.ErrNotExist) {
			p.Warn(fmt.Sprintf("%s has no %s, so it can be reported but not repeated", f.Path, rundir.ManifestFile))
		} else if err != nil {
			return nil, err
		} else if r.data, err = os.ReadFile(filepath.Join(f.Path, rundir.ManifestFile)); err != nil {
			return nil, err
		} else if r.manifest.Status != rundir.Finished && f.Recorded.State != sweep.Dropped {
			unfinished++
		}
		list = append(list, r)
	}
	if left := len(found) - len(list); len(list) > 0 && left+unfinished > 0 {
		p.Warn(fmt.Sprintf("not every run has finished: %d begun, which are archived as they stand, and %d not begun", unfinished, left))
	}
	return list, nil
}

// anonymise makes the scrubber, and rewrites the runs' manifests and the names of their folders.
func (p *packer) anonymise(list []*run) (err error) {
	hidden := p.Hidden
	for _, r := range list {
		hidden = append(hidden, homeOwners(r.data)...)
	}
	p.scrubber = newScrubber(hidden, p.Warn)
	for _, r := range list {
		r.folder = p.scrubber.folder(r.folder)
		if r.data == nil {
			continue
		}
		var written rundir.Manifest // not upgraded, so that the release that made the run can repeat it
		if err := json.Unmarshal(r.data, &written); err != nil {
			return err
		}
		if r.data, err = json.MarshalIndent(withoutWhereabouts(written), "", "  "); err != nil {
			return err
		}
		r.data = append(p.scrubber.json(r.data), '\n')
		r.manifest = rundir.Manifest{}
		if err := json.Unmarshal(r.data, &r.manifest); err != nil {
			return err
		}
	}
	return nil
}

func (p *packer) pack(ctx context.Context, list []*run, specs []string) error {
	for i, source := range specs {
		if err := p.addSpec(fmt.Sprintf("specs/%d.yaml", i+1), source); err != nil {
			return fmt.Errorf("%s: %w", source, err)
		}
	}
	for _, r := range list {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := p.addRun(r); err != nil {
			return fmt.Errorf("%s: %w", r.source.Path, err)
		}
	}
	if spec := repeatSpec(list); spec != nil {
		if err := p.add(repeatFile, spec); err != nil {
			return err
		}
	}
	guide, err := p.readme(list, len(specs) > 0)
	if err != nil {
		return err
	}
	return p.add("README.md", guide)
}

func (p *packer) addSpec(name, source string) error {
	data, err := os.ReadFile(source)
	if err == nil && p.Anonymous {
		data, err = p.scrubber.spec(data)
	}
	if err != nil {
		return err
	}
	return p.add(name, data)
}

func (p *packer) addRun(r *run) error {
	log, err := readLog(r.source.Log())
	if err != nil {
		return err
	}
	log = p.scrubber.json(log)
	for row, err := range logging.NewReader(bytes.NewReader(log), "config").Rows() {
		if err != nil {
			return fmt.Errorf("%s: %w", rundir.LogFile, err)
		}
		r.config = *row.(*logging.Config)
	}
	if err := p.add(path.Join(r.folder, rundir.LogFile), log); err != nil {
		return err
	}
	if r.data != nil {
		if err := p.add(path.Join(r.folder, rundir.ManifestFile), r.data); err != nil {
			return err
		}
	}
	summary, err := os.ReadFile(filepath.Join(r.source.Path, rundir.SummaryFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return p.add(path.Join(r.folder, rundir.SummaryFile), p.scrubber.json(summary))
}

// readLog returns a log as UTF-8, without a line that is still being written.
func readLog(path string) (data []byte, err error) {
	err = textfile.With(path, func(contents io.Reader) error {
		data, err = io.ReadAll(textfile.NewReader(contents))
		return err
	})
	if end := bytes.LastIndexByte(data, '\n') + 1; !json.Valid(data[end:]) {
		data = data[:end]
	}
	return data, err
}

func (p *packer) add(name string, data []byte) error {
	if p.names[name] {
		return fmt.Errorf("two runs would both be %s; rename one", name)
	}
	p.names[name] = true
	return p.files.add(path.Join(p.top, name), data)
}
