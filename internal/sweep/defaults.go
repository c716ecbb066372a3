package sweep

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/setting"
)

// A sweep that has begun keeps the defaults that it began with. Otherwise a better default would give its runs other
// settings, and it would train them all again.
const defaultsFile, defaultsFormat = "defaults.json", 1

type storedDefaults struct {
	Format int             `json:"format"`
	Agents config.Defaults `json:"agents"`
}

func (p *Plan) defaultsPath() string { return filepath.Join(p.Out, recordDir, defaultsFile) }

// adoptDefaults gives the plan's catalog the defaults of the sweep in its folder, if one has begun there.
func (p *Plan) adoptDefaults() error {
	data, err := os.ReadFile(p.defaultsPath())
	switch {
	case errors.Is(err, fs.ErrNotExist) && p.holdsOldRuns():
		data = migrate.FirstDefaults
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return setting.Errorf("--out: %w", err)
	}
	var stored storedDefaults
	if err := json.Unmarshal(data, &stored); err != nil || stored.Format != defaultsFormat {
		return fmt.Errorf("%s is damaged, or is a newer dqn's; without it the sweep takes today's defaults", p.defaultsPath())
	}
	if reflect.DeepEqual(stored.Agents, p.catalog.Defaults()) {
		return nil
	}
	p.today = p.catalog
	if p.catalog, err = p.today.WithDefaults(stored.Agents); err != nil {
		return fmt.Errorf("%s does not fit this program: %w", p.defaultsPath(), err)
	}
	return nil
}

// holdsOldRuns reports whether the folder has a run of a sweep from before sweeps stored their defaults.
func (p *Plan) holdsOldRuns() bool {
	entries, _ := os.ReadDir(p.Out) // survey reports a folder that cannot be read
	for _, entry := range entries {
		if settings, _ := p.storedIn(entry.Name()); hashIn(entry.Name()) != "" && settings != nil && migrate.IsOld(settings) {
			return true
		}
	}
	return false
}

// writeDefaults stores the plan's defaults, unless the sweep has done so before.
func (p *Plan) writeDefaults() error {
	if _, err := os.Stat(p.defaultsPath()); err == nil {
		return nil
	}
	data, err := json.Marshal(storedDefaults{Format: defaultsFormat, Agents: p.catalog.Defaults()})
	if err != nil {
		return err
	}
	return writeFile(p.defaultsPath(), append(data, '\n'))
}

// noteOtherDefaults says so if today's defaults would give a run other settings than the sweep's do.
func (p *Plan) noteOtherDefaults(given []config.Assignment, kept *config.Config) {
	const note = "this sweep keeps the defaults that it began with, which are not today's; another --out takes today's"
	if p.today == nil || p.told[note] {
		return
	}
	now, _, err := p.today.ResolveInSweep(given)
	if err != nil || hashOf(now) != hashOf(kept) {
		p.tell(&p.Notes, note)
	}
}
