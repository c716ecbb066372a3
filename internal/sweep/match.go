package sweep

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/setting"
)

// matchParents gives one parent to each run whose init-from names many: a folder of runs, or a pattern of such folders.
func (p *Plan) matchParents() error {
	offers := map[string][]parent{} // by the text of init-from
	for _, r := range p.Runs {
		c, given := r.first(), r.origin[initFromKey]
		if !r.needsWeights() {
			if given != "" && r.platforms != nil { // it keeps the parent that it began with
				stored, _ := p.storedIn(r.Folder)
				c.InitFrom = setting.Text(stored[initFromKey])
			}
			continue
		}
		parents, known := offers[given]
		var err error
		if !known {
			parents, err = p.parentsIn(given)
			offers[given] = parents
		}
		if parents != nil {
			c.InitFrom, err = match(p.traits(c.Stored()), parents)
		}
		if err != nil {
			return setting.Errorf("%s: init-from %s, for %s: %w", p.path, given, r.Folder, err)
		}
	}
	return nil
}

// Parent returns the run whose weights this one is to start from, if the sweep has chosen that among several.
func (r *Run) Parent() string {
	if r.shared != nil || r.first().InitFrom == r.origin[initFromKey] {
		return ""
	}
	return r.first().InitFrom
}

// parent is a run that others may start from.
type parent struct {
	path   string
	traits identity
}

// traits returns a run's name, and the settings that decide what it learns.
func (p *Plan) traits(stored map[string]any) identity {
	traits := identity{}
	for key, value := range stored {
		if s := p.catalog.Lookup(key); s == nil || s.Scope == setting.Learning || key == "name" {
			traits[key] = setting.Text(value)
		}
	}
	return traits
}

// parentsIn lists the runs that a value of init-from names, or returns nil if that is the folder of one, or of none.
// Of a sweep's runs, only those count that its latest spec has and its halving has not dropped.
func (p *Plan) parentsIn(given string) (parents []parent, err error) {
	if _, err := os.Stat(filepath.Join(given, rundir.ManifestFile)); err == nil {
		return nil, nil
	}
	folders := []string{given}
	if _, err := os.Stat(given); err != nil {
		folders, _ = filepath.Glob(given) // a bad pattern is then reported as a missing folder
	}
	for _, folder := range folders {
		if info, err := os.Stat(folder); err != nil || !info.IsDir() {
			continue
		}
		tree, err := Find(folder, p.warn)
		if err != nil {
			return nil, err
		}
		hasRecord := slices.ContainsFunc(tree.Runs, func(f Found) bool { return f.Recorded.Folder != "" })
		for _, found := range tree.Runs {
			if found.Recorded.Shared || found.Recorded.State == Dropped || hasRecord && found.Recorded.Folder == "" {
				continue
			}
			m, err := rundir.ReadManifest(found.Path)
			if errors.Is(err, os.ErrNotExist) { // without its settings, another could be taken for it
				return nil, fmt.Errorf("%s has not begun; finish that sweep first", found.Path)
			} else if err != nil {
				return nil, err
			}
			parents = append(parents, parent{path: found.Path, traits: p.traits(m.Config)})
		}
	}
	return parents, nil
}

// match returns the folder of the one parent that has a child's seed, and its value of each setting that tells the parents
// apart. A value that no parent has decides nothing. If some parents have the child's name, only those are considered.
func match(child identity, parents []parent) (string, error) {
	having := func(list []parent, key string) []parent {
		return slices.DeleteFunc(slices.Clone(list), func(one parent) bool { return one.traits[key] != child[key] })
	}
	if namesakes := having(parents, "name"); len(namesakes) > 0 {
		parents = namesakes
	}
	wanted, left := []string{"seed " + child["seed"]}, having(parents, "seed")
	for _, key := range varied(parents) {
		if key != "seed" && len(having(parents, key)) > 0 {
			wanted, left = append(wanted, fmt.Sprintf("%s %.40q", key, child[key])), having(left, key)
		}
	}
	switch len(left) {
	case 0:
		return "", fmt.Errorf("no run there has %s", english.WordSeries(wanted, "and"))
	case 1:
		return left[0].path, nil
	}
	apart := "which have the same settings"
	if keys := varied(left); keys != nil {
		apart = "which differ in " + strings.Join(keys, ", ")
	}
	return "", fmt.Errorf("%d runs there have %s, such as %s and %s, %s; choose among them with a pattern of their folders' names, as in DIR/bigfish_*",
		len(left), english.WordSeries(wanted, "and"), filepath.Base(left[0].path), filepath.Base(left[1].path), apart)
}

// varied names the traits in which some parents differ.
func varied(parents []parent) []string {
	keys := map[string]bool{}
	for _, one := range parents {
		for _, key := range one.traits.differences(parents[0].traits) {
			keys[key] = true
		}
	}
	return slices.Sorted(maps.Keys(keys))
}
