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
func (p *Plan) survey(folders []folder) {
	housed := map[*Run]bool{}
	var strays []folder
	for _, f := range folders {
		if r := p.hashes[hashIn(f.name)]; r != nil && r.State == New {
			r.Folder, housed[r] = f.name, true
			p.inspect(r)
		} else if f.id != nil {
			strays = append(strays, f)
		}
	}
	if len(strays) > 0 {
		foreign := p.adopt(strays, slices.DeleteFunc(slices.Clone(p.Runs), func(r *Run) bool { return housed[r] }))
		if len(foreign) > 0 {
			p.warn(fmt.Sprintf("%s holds runs that are not this spec's (%d, such as %s%s); a report on the whole folder would include them",
				p.Out, len(foreign), foreign[0].name, p.contrast(foreign[0])))
		}
	}
	for _, r := range p.Runs {
		r.blockBranches()
		if r.IsShared() && r.State == New && !slices.ContainsFunc(r.branches, (*Run).needsShared) { // it has served, and been removed
			r.State = Finished
		}
	}
	p.tellOfExtensions()
}

// hashIn returns the hash at the end of a folder's name, or "".
func hashIn(folder string) string {
	if match := hashedFolder.FindStringSubmatch(folder); match != nil {
		return match[1]
	}
	return ""
}

// folder is one that a sweep's holds.
type folder struct {
	name  string
	id    identity // nil if it holds no run, and empty if the run's settings cannot be read
	begun bool
	// A sweep's own run also has the identity that it began with, and the steps that it was planned for and extended to.
	planned identity
	ends    []int
}

// readFolders lists what the sweep's folder holds, and the shared parts.
func (p *Plan) readFolders() (folders []folder, err error) {
	for _, place := range []string{"", sharedDir} {
		entries, err := os.ReadDir(filepath.Join(p.Out, place))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, setting.Errorf("--out: %w", err)
		}
		for _, entry := range entries {
			f := folder{name: filepath.Join(place, entry.Name())}
			if settings, file := p.storedIn(f.name); file != "" {
				orders, err := ReadOrders(filepath.Join(p.Out, f.name))
				if err != nil { // as in a run that no sweep began
					orders = Orders{Config: settings}
				}
				f.id = identityOf(p.catalog.Lookup, migrate.Upgrade(settings)).from(orders.Origin)
				f.planned = identityOf(p.catalog.Lookup, migrate.Upgrade(orders.Config)).from(orders.Origin)
				f.begun, f.ends = file == rundir.ManifestFile, orders.Ends()
			}
			folders = append(folders, f)
		}
	}
	return folders, nil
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
func (p *Plan) adopt(strays []folder, homeless []*Run) (foreign []folder) {
	type claim struct {
		run *Run
		id  identity // before or after an extension
	}
	wanted := map[string][]claim{} // by the hash of their results
	for _, r := range homeless {
		for _, c := range r.configs() {
			id := r.identityWith(c)
			key := id.results().hash()
			wanted[key] = append(wanted[key], claim{run: r, id: id})
		}
	}
	kept, edited, housed := 0, map[string]bool{}, map[*Run]bool{}
	for _, s := range strays {
		claims := wanted[s.id.results().hash()]
		i := slices.IndexFunc(claims, func(c claim) bool { return !housed[c.run] })
		if i < 0 || hashIn(s.name) == "" {
			if s.begun && filepath.Dir(s.name) != sharedDir {
				foreign = append(foreign, s)
			}
			continue
		}
		r := claims[i].run
		housed[r], r.Folder, p.hashes[hashIn(s.name)] = true, s.name, r
		p.inspect(r)
		if names := claims[i].id.differences(s.id); s.begun && len(names) > 0 {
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
func (p *Plan) contrast(s folder) string {
	const mostRuns, mostSettings = 1000, 4
	var fewest []string
	for i, r := range p.Runs[:min(len(p.Runs), mostRuns)] {
		if names := r.identityWith(r.Config).results().differences(s.id.results()); i == 0 || len(names) < len(fewest) {
			fewest = names
		}
	}
	if len(fewest) == 0 || len(fewest) > mostSettings {
		return ""
	}
	return ", which differs in " + strings.Join(fewest, ", ")
}
