package archive

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/dqn/dqn/experiments"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/sweep"
	"github.com/dqn/dqn/setting"
)

// generatedName matches the name that a sweep gives to a run's folder, and the one that a lone run has by default.
var generatedName = regexp.MustCompile(`_seed=|-\d{8}-\d{6}-`)

// folderNames gives runs their folders in the archive. A sweep names a folder after its run's settings, and dqn a
// lone run's after the time, so a name that cannot be vouched for is made anew from the redacted settings.
type folderNames struct {
	*redactor
	runs     map[string]*run   // by their path in the tree
	archived map[string]string // by the same
	taken    map[string]bool
}

// nameFolders sets each run's folder.
func (r *redactor) nameFolders(list []*run) {
	f := folderNames{redactor: r, runs: map[string]*run{}, archived: map[string]string{".": "runs"}, taken: map[string]bool{}}
	for _, one := range list {
		f.runs[one.source.Name] = one
	}
	for _, one := range list {
		one.folder = f.pathOf(one.source.Name)
	}
}

// pathOf returns the path in the archive of a folder of the tree.
func (f folderNames) pathOf(source string) string {
	if f.archived[source] != "" {
		return f.archived[source]
	}
	wanted := path.Join(f.pathOf(filepath.Dir(source)), f.nameOf(source))
	free := wanted
	for n := 2; f.taken[free]; n++ {
		free = fmt.Sprintf("%s_run=%d", wanted, n)
	}
	f.archived[source], f.taken[free] = free, true
	return free
}

func (f folderNames) nameOf(source string) string {
	name, one := filepath.Base(source), f.runs[source]
	_, asked := f.kept[name]
	switch {
	case one == nil && !f.Anonymous && generatedName.MatchString(name): // a run whose settings are not here to judge by
		return f.decide(folder, name, "", false)
	case one == nil || asked:
		return f.label(folder, name, "a folder's name", f.isPhrase(name))
	case f.Anonymous && f.isPhrase(name) && !f.holdsHidden(name):
		return name
	case !f.Anonymous && (!one.withholds || !generatedName.MatchString(name)):
		return name
	}
	return describe(one, name)
}

// describe returns a name such as bigfish_resets_multi-step=3_seed=1, with the settings that the old name showed.
func describe(one *run, old string) string {
	settings := one.redactedSettings
	parts := []string{sweep.FolderPart(one.first.Env)}
	if name, _ := settings["name"].(string); name != "" {
		parts = append(parts, rundir.SafeName(name))
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		if key != "seed" && key != "name" && strings.Contains(old, "_"+key+"=") {
			parts = append(parts, sweep.FolderPart(sweep.Label(experiments.Setting{Key: key, Values: []string{setting.Text(settings[key])}})))
		}
	}
	const mostBytes = 150 // a file's name may have 255
	label := strings.Join(parts, "_")
	label = strings.ToValidUTF8(label[:min(len(label), mostBytes)], "")
	return fmt.Sprintf("%s_seed=%d", label, one.first.Seed)
}
