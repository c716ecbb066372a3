package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

// survey finds each run's folder and state. It goes by the hash at the end of a name, since the rest changes
// when a variant is renamed or a setting moves into the grid. The folders that this leaves go by their settings.
func (p *Plan) survey() error {
	entries, err := os.ReadDir(p.Out)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return setting.Errorf("--out: %w", err)
	}
	housed := map[*Run]bool{}
	var others []stray
	for _, entry := range entries {
		if r := p.hashes[hashIn(entry.Name())]; r != nil && r.State == New {
			r.Folder, housed[r] = entry.Name(), true
			p.inspect(r)
		} else if settings, file := p.storedIn(entry.Name()); file != "" {
			id := identityOf(p.catalog.Lookup, migrate.Upgrade(settings))
			others = append(others, stray{folder: entry.Name(), id: id, begun: file == rundir.ManifestFile})
		}
	}
	if len(others) == 0 {
		return nil
	}
	foreign := p.adopt(others, slices.DeleteFunc(slices.Clone(p.Runs), func(r *Run) bool { return housed[r] }))
	if len(foreign) > 0 {
		p.warn(fmt.Sprintf("%s holds runs that are not this spec's (%d, such as %s%s); a report on the whole folder would include them",
			p.Out, len(foreign), foreign[0].folder, p.contrast(foreign[0])))
	}
	return nil
}

// hashIn returns the hash at the end of a folder's name, or "".
func hashIn(folder string) string {
	if match := hashedFolder.FindStringSubmatch(folder); match != nil {
		return match[1]
	}
	return ""
}

// stray is a run's folder whose name has no hash of the plan's.
type stray struct {
	folder string
	id     identity // empty if its settings cannot be read
	begun  bool
}

// storedIn returns the settings in a run's folder, and the file that has them. That is the manifest of a run that has
// begun, or the settings of one that was prepared and may be waiting in Slurm's queue, or "" if there is neither.
func (p *Plan) storedIn(folder string) (settings map[string]any, file string) {
	for _, name := range []string{rundir.ManifestFile, settingsFile} {
		if data, err := os.ReadFile(filepath.Join(p.Out, folder, name)); err == nil {
			var stored struct{ Config map[string]any }
			_ = json.Unmarshal(data, &stored) // a damaged file matches no run
			return stored.Config, name
		}
	}
	return nil, ""
}

// adopt gives each stray folder to a run without one that would have the same results. It returns the runs
// among them that are left over.
func (p *Plan) adopt(strays []stray, homeless []*Run) (foreign []stray) {
	wanted := map[string][]*Run{} // by the hash of their results
	for _, r := range homeless {
		key := r.identity().results().hash()
		wanted[key] = append(wanted[key], r)
	}
	kept, edited := 0, map[string]bool{}
	for _, s := range strays {
		key := s.id.results().hash()
		if len(wanted[key]) == 0 || hashIn(s.folder) == "" {
			if s.begun {
				foreign = append(foreign, s)
			}
			continue
		}
		r := wanted[key][0]
		wanted[key], r.Folder, p.hashes[hashIn(s.folder)] = wanted[key][1:], s.folder, r
		p.inspect(r)
		if names := r.identity().differences(s.id); s.begun && len(names) > 0 {
			kept++
			for _, name := range names {
				edited[name] = true
			}
		}
	}
	if kept > 0 {
		p.warn(fmt.Sprintf("%s began with another %s, which changes no result, and will keep that; another --out would run all anew",
			runs(kept), english.WordSeries(slices.Sorted(maps.Keys(edited)), "and")))
	}
	return foreign
}

// contrast says how a stray run differs from the most similar of the plan's, if that is in few settings.
func (p *Plan) contrast(s stray) string {
	const mostRuns, mostSettings = 1000, 4
	var fewest []string
	for i, r := range p.Runs[:min(len(p.Runs), mostRuns)] {
		if names := r.identity().results().differences(s.id.results()); i == 0 || len(names) < len(fewest) {
			fewest = names
		}
	}
	if len(fewest) == 0 || len(fewest) > mostSettings {
		return ""
	}
	return ", which differs in " + strings.Join(fewest, ", ")
}
