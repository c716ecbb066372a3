package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/internal/config/foreign"
	"github.com/dqn/dqn/internal/migrate"
	"github.com/dqn/dqn/internal/text/textfile"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// settingsFile is what --config names.
type settingsFile struct {
	foreign.Translation      // of a file of our own, only the assignments
	stored              bool // dqn wrote it
	branch              bool // it is the run.json of a branch
}

func readFile(path string, flags []Assignment) (settingsFile, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return settingsFile{}, fmt.Errorf("--config: %w", err)
	}
	file, err := parseFile(path, data, flags)
	if errors.Is(err, yamlfile.ErrEmpty) {
		return file, fmt.Errorf("%s holds no settings", path)
	} else if err != nil {
		return file, yamlfile.InFile(path, err)
	}
	return file, nil
}

// parseFile reads settings from YAML or JSON. The flags beside it choose a section of a file of the RL Zoo.
func parseFile(path string, data []byte, flags []Assignment) (file settingsFile, err error) {
	root, err := yamlfile.Document(data)
	if err != nil {
		return file, err
	}
	if root.Kind != yaml.MappingNode {
		return file, fmt.Errorf("line %d: expected settings, as in `multi-step: 3`", root.Line)
	}
	if foreign.IsZoo(root) {
		file.Translation, err = foreign.TranslateZoo(path, root, flags)
		return file, err
	}
	entries, err := yamlfile.Entries(root, "the file", yamlfile.FlagName)
	if err != nil {
		return file, err
	}
	// A run.json, or a sweep's settings.json, has them under this key.
	if i := slices.IndexFunc(entries, func(e yamlfile.Entry) bool { return e.Key == "config" && e.Value.Kind == yaml.MappingNode }); i >= 0 {
		file.branch = slices.ContainsFunc(entries, func(e yamlfile.Entry) bool { return e.Key == "branched-at" })
		if entries, err = yamlfile.Entries(entries[i].Value, "config", yamlfile.FlagName); err != nil {
			return file, err
		}
		file.stored = true
	}
	var upgrades map[string]any
	if file.stored {
		var stored struct{ Config map[string]any }
		if err := json.Unmarshal(data, &stored); err != nil {
			return file, fmt.Errorf("has its settings under config, as a run.json has, but is not JSON: %w", err)
		}
		upgrades = setting.Differences(migrate.Upgrade(stored.Config), stored.Config)
	}
	for _, e := range entries {
		if _, upgraded := upgrades[e.Key]; upgraded || file.stored && e.Key == "out" {
			continue
		}
		values, err := valuesOf(e)
		if err != nil {
			return file, err
		}
		file.Assignments = append(file.Assignments, FromFile(path, e.Line, e.Key, values)...)
	}
	maps.DeleteFunc(upgrades, func(_ string, value any) bool { return value == nil })
	file.Assignments = append(file.Assignments, Assignments(upgrades, path)...)
	return file, nil
}

// valuesOf returns a key's value, or the items of its list, or an environment's arguments as KEY=VALUE.
func valuesOf(e yamlfile.Entry) ([]string, error) {
	switch isMapping := e.Value.Kind == yaml.MappingNode; {
	case slices.Contains(listSettings, e.Key) && e.Value.Kind != yaml.ScalarNode:
		text, err := yamlfile.Text(e)
		return []string{text}, err
	case isMapping && slices.Contains([]string{"env-arg", "gym-args", "env-reset-options"}, e.Key):
		return yamlfile.Arguments(e)
	case isMapping && slices.Contains([]string{"base", "grid", "variants", "random"}, e.Key):
		return nil, e.Errorf("is a part of a sweep's spec; `dqn sweep` runs such a file")
	case isMapping:
		return nil, e.Errorf("holds a group of keys; a settings file is flat, with one flag's name and its value on each line")
	case e.Value.Kind == yaml.SequenceNode && len(e.Value.Content) == 0:
		return nil, e.Errorf("is an empty list")
	case slices.ContainsFunc(e.Value.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode }):
		return nil, e.Errorf("must be a value or a list of values")
	}
	return yamlfile.Scalars(e)
}

// FromFile returns what one key of a settings file or a spec assigns. values holds its value, or the items
// of its list, or its mapping's pairs as KEY=VALUE. A path among them is relative to the file.
func FromFile(path string, line int, key string, values []string) []Assignment {
	origin, text := fmt.Sprintf("%s:%d", path, line), strings.Join(values, ",")
	pairs := func(key string) (assignments []Assignment) {
		for _, pair := range values {
			assignments = append(assignments, Assignment{Key: key, Text: pair, Origin: origin})
		}
		return assignments
	}
	switch {
	case key == "env-arg" || key == "gym-args" && !isDict(text):
		return pairs("env-arg")
	case key == "env-reset-options":
		return pairs(key)
	case slices.Contains([]string{"config", "levels-file", "seed-path"}, key) && !filepath.IsAbs(text):
		text = filepath.Join(filepath.Dir(path), text)
	}
	return []Assignment{{Key: key, Text: text, Origin: origin}}
}
