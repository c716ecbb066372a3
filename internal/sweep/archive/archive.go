// Package archive packs runs for a paper's supplement: their specs, settings, logs and builds, from which a
// reader can make every report again, and repeat any run. Checkpoints are left out.
//
// No file is copied as it is. Each is built anew from its numbers and from the texts that a redactor can vouch for,
// and the README and the folders' names are made from those files. So whatever nobody foresaw is left out.
package archive

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/sweep"
	"github.com/dqn/dqn/setting"
)

// Options say how an archive is made. By default it has placeholders for any text that may be a secret.
type Options struct {
	// Anonymous also replaces the user's own names for things, and leaves out times and revisions.
	Anonymous bool
	// Hidden lists words that an anonymous archive replaces even among dqn's own, as for a user called Adam.
	Hidden []string
	// Keep lists texts that stay. Each may also be several, with commas between them.
	Keep []string
	// KeepSecrets replaces nothing. It does not go with Anonymous.
	KeepSecrets bool

	Program string                             // the command that runs dqn
	Builtin agent.Extensions                   // dqn's own components, without a researcher's
	Lookup  func(name string) *setting.Setting // finds any of this program's settings, or returns nil
	Note    func(message string)
	Warn    func(message string)
}

// packer is one call of [Write].
type packer struct {
	*redactor
	top   string // the folder that the archive unpacks to
	files container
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
	p := &packer{redactor: newRedactor(options), top: top}
	if p.holdsHidden(top) {
		p.top = "supplement"
	}
	// A branch's log has the rows of its shared part.
	list, err := p.readRuns(slices.DeleteFunc(tree.Runs, func(f sweep.Found) bool { return f.Recorded.Shared }))
	if err != nil {
		return 0, err
	}
	if len(list) == 0 {
		return 0, fmt.Errorf("found no run with a log in %s", dir)
	}
	// The first pass finds the texts that tell runs apart, so that their placeholders can have the same order.
	if err := p.redactRuns(list); err != nil {
		return 0, err
	}
	p.renumber()
	if err := p.redactRuns(list); err != nil {
		return 0, err
	}
	p.nameFolders(list)

	file, err := renameio.NewPendingFile(out, renameio.WithTempDir(filepath.Dir(out)), renameio.WithPermissions(0o666))
	if err != nil {
		return 0, fmt.Errorf("cannot write %s: %w", out, err)
	}
	defer func() { err = errors.Join(err, file.Cleanup()) }()
	buffered := bufio.NewWriter(file)
	p.files = open(buffered, filepath.Dir(out))
	if err := p.pack(ctx, list, tree.Specs); err != nil {
		return 0, err
	}
	if err := errors.Join(p.checkKept(), p.files.Close(), buffered.Flush()); err != nil {
		return 0, err
	}
	p.tell()
	return len(list), file.CloseAtomicallyReplace()
}

// readRuns reads each run that has a log, and warns of what a reader would miss.
func (p *packer) readRuns(found []sweep.Found) (list []*run, err error) {
	unfinished := 0
	for _, f := range found {
		if f.Log() == "" {
			continue
		}
		one, err := readRun(f.Folder)
		if err != nil {
			return nil, err
		}
		status := rundir.Status(gjson.GetBytes(one.storedManifest, "status").Str)
		if one.storedManifest == nil {
			p.Warn(fmt.Sprintf("%s has no %s, so it can be reported but not repeated", f.Path, rundir.ManifestFile))
		} else if status != rundir.Finished && f.Recorded.State != sweep.Dropped {
			unfinished++
		}
		list = append(list, one)
	}
	if left := len(found) - len(list); len(list) > 0 && left+unfinished > 0 {
		p.Warn(fmt.Sprintf("not every run has finished: %d begun, which are archived as they stand, and %d not begun", unfinished, left))
	}
	return list, nil
}

func (p *packer) redactRuns(list []*run) error {
	for _, one := range list {
		if err := p.redactRun(one); err != nil {
			return fmt.Errorf("%s: %w", one.source.Path, err)
		}
	}
	return nil
}

func (p *packer) pack(ctx context.Context, list []*run, specs []string) error {
	for i, source := range specs {
		if err := p.addRedacted(fmt.Sprintf("specs/%d.yaml", i+1), source, p.spec); err != nil {
			return err
		}
	}
	for _, one := range list {
		if err := p.addRun(ctx, one); err != nil {
			return err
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

func (p *packer) addRun(ctx context.Context, one *run) error {
	err := p.files.addStream(path.Join(p.top, one.folder, rundir.LogFile), func(w io.Writer) (err error) {
		one.last, err = p.copyLog(ctx, w, one.source.Log())
		return err
	})
	if err != nil {
		return err
	}
	for i, source := range one.evaluations { // whose own names hold a digest, which could confirm a guess at a task
		name := fmt.Sprintf("%0*d.jsonl", len(fmt.Sprint(len(one.evaluations))), i+1)
		err := p.files.addStream(path.Join(p.top, one.folder, rundir.EvaluationsDir, name), func(w io.Writer) error {
			_, err := p.copyLog(ctx, w, source)
			return err
		})
		if err != nil {
			return err
		}
	}
	if one.manifestFile != nil {
		if err := p.add(path.Join(one.folder, rundir.ManifestFile), one.manifestFile); err != nil {
			return err
		}
	}
	err = p.addRedacted(path.Join(one.folder, rundir.SummaryFile), filepath.Join(one.source.Path, rundir.SummaryFile), p.jsonFile)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// addRedacted adds what becomes of a small file.
func (p *packer) addRedacted(name, source string, redact func([]byte) ([]byte, error)) error {
	data, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if data, err = redact(data); err != nil {
		return fmt.Errorf("%s: %w", source, err)
	}
	return p.add(name, data)
}

func (p *packer) add(name string, data []byte) error {
	return p.files.add(path.Join(p.top, name), data)
}
