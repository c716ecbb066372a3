package experiments

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/internal/text/yamlfile"
)

// MaxRuns is the most runs that a spec may describe.
const MaxRuns = 100_000

const newestFormat = 1

// Spec is a sweep.
type Spec struct {
	Name  string
	Base  []Setting // of every run, unless the run's own settings say otherwise
	Slurm Slurm
	// Halving is nil unless the spec stops its worse runs early.
	Halving *Halving
	// BranchAt is the step at which each run branches into the variants. It has no Values if they differ from the start.
	BranchAt Setting

	grid     [][]Setting // each key's alternatives
	variants []variant
	search   search
	seeds    []Setting
}

// Setting gives a key its value.
type Setting struct {
	// Key is in lower case, with dashes for underscores and none in front.
	Key string
	// Values holds one value as it was written, or a list's items, or a mapping's pairs as KEY=VALUE.
	// There a list or a mapping is JSON, and quoted text that could pass for another type, such as "7", keeps its quotes.
	// A list of tasks, as under stages, is one value in YAML.
	Values []string
	// Line is where the value was written, from 1.
	Line int
}

type variant struct {
	name     string
	settings []Setting
}

// UnknownKeyError reports a key of the spec's own structure that means nothing where it stands.
type UnknownKeyError struct {
	Line  int
	Key   string
	Known []string // the keys that may stand there
}

func (e *UnknownKeyError) Error() string {
	return fmt.Sprintf("line %d: no key is called %.60q here; the keys are %s", e.Line, e.Key, strings.Join(e.Known, ", "))
}

// Parse reads a spec from UTF-8 text. It refuses a spec of more than [MaxRuns] runs, and one that
// varies a setting in two places. An error that concerns one place begins "line N: ".
func Parse(data []byte) (*Spec, error) {
	root, err := yamlfile.Document(data)
	if errors.Is(err, yamlfile.ErrEmpty) {
		return nil, errors.New("the spec is empty")
	} else if err != nil {
		return nil, err
	}
	sections, err := yamlfile.Entries(root, "a spec", yamlfile.FlagName)
	if err != nil {
		return nil, err
	}
	// The version goes first, since a later format may change all the rest.
	if i := slices.IndexFunc(sections, func(e entry) bool { return e.Key == "format" }); i >= 0 {
		if err := checkFormat(sections[i]); err != nil {
			return nil, err
		}
	}
	s := &Spec{}
	err = readKeys(sections, map[string]func(entry) error{
		"format":    checkFormat,
		"name":      storeIn(&s.Name, yamlfile.Scalar),
		"base":      storeIn(&s.Base, settings),
		"grid":      storeIn(&s.grid, parseGrid),
		"variants":  storeIn(&s.variants, parseVariants),
		"random":    storeIn(&s.search, parseSearch),
		"seeds":     storeIn(&s.seeds, parseSeeds),
		"halving":   storeIn(&s.Halving, parseHalving),
		"slurm":     storeIn(&s.Slurm, parseSlurm),
		"branch-at": storeIn(&s.BranchAt, parseStep),
	})
	if err != nil {
		return nil, err
	}
	if err := s.checkBranching(); err != nil {
		return nil, err
	}
	if err := s.checkOverlap(); err != nil {
		return nil, err
	}
	if n := s.count(); n > MaxRuns {
		return nil, fmt.Errorf("the spec has %.10g runs, and the limit is %d", n, MaxRuns)
	}
	return s, nil
}

func checkFormat(e entry) error {
	if format, err := strconv.Atoi(e.Value.Value); err != nil || format < 1 {
		return e.Errorf("must be a version, such as %d", newestFormat)
	} else if format > newestFormat {
		return e.Errorf("is %d, and this dqn reads up to %d; use a newer dqn", format, newestFormat)
	}
	return nil
}

func settings(section entry) ([]Setting, error) {
	list, err := keysOf(section)
	if err != nil {
		return nil, err
	}
	for _, e := range list {
		if (e.Key == "env" || e.Key == "env-name") && e.Value.Kind == yaml.SequenceNode && len(e.Value.Content) > 1 {
			return nil, e.Errorf("is a list; for a run on each game put it under grid, and for one run on a mixture write `env: a,b`")
		}
	}
	return yamlfile.ReadEach(list, setting)
}

func parseStep(e entry) (Setting, error) {
	text, err := yamlfile.Scalar(e)
	return Setting{Key: e.Key, Values: []string{text}, Line: e.Line}, err
}

// setting reads a value, a list or a mapping into [Setting.Values].
func setting(e entry) (s Setting, err error) {
	s = Setting{Key: e.Key, Line: e.Line}
	if slices.Contains([]string{"stages", "mix", "eval-on"}, e.Key) && e.Value.Kind != yaml.ScalarNode {
		text, err := yamlfile.Text(e)
		s.Values = []string{text}
		return s, err
	}
	if e.Value.Kind != yaml.MappingNode {
		s.Values, err = yamlfile.Scalars(e)
		return s, err
	}
	if s.Values, err = yamlfile.Arguments(e); err == nil && len(s.Values) == 0 {
		err = e.Errorf("has no value")
	}
	return s, err
}

// alternatives reads each item of a list as one value of the key.
func alternatives(e entry) ([]Setting, error) {
	list, err := yamlfile.Items(e)
	if err != nil {
		return nil, err
	}
	if len(list) == 0 {
		return nil, e.Errorf("is an empty list, which leaves no run")
	}
	return yamlfile.ReadEach(list, setting)
}

func parseGrid(section entry) ([][]Setting, error) {
	keys, err := keysOf(section)
	if err != nil {
		return nil, err
	}
	return yamlfile.ReadEach(keys, alternatives)
}

func parseVariants(section entry) ([]variant, error) {
	named, err := yamlfile.Entries(section.Value, section.Key, strings.TrimSpace)
	if err != nil {
		return nil, err
	}
	return yamlfile.ReadEach(named, func(e entry) (variant, error) {
		list, err := settings(e)
		return variant{e.Key, list}, err
	})
}

func parseSeeds(e entry) ([]Setting, error) {
	if e.Value.Kind != yaml.SequenceNode { // 3 could be one seed or three
		return nil, e.Errorf("must list each seed, as in [1, 2, 3]")
	}
	e.Key = "seed"
	return alternatives(e)
}

func (s *Spec) branches() bool { return s.BranchAt.Values != nil }

func (s *Spec) checkBranching() error {
	switch {
	case s.branches() && len(s.variants) == 0:
		return fmt.Errorf("line %d: branch-at needs variants, which say how each branch goes on", s.BranchAt.Line)
	case s.branches() && s.Halving != nil:
		return fmt.Errorf("line %d: branch-at does not go with halving; tune in one sweep, and branch in another", s.BranchAt.Line)
	}
	return nil
}

// checkOverlap refuses a setting that two parts of the spec vary. One would silently win, and runs
// would carry the other's name. A branch may change what its shared part varied, but for the seed.
func (s *Spec) checkOverlap() error {
	var variants, random []Setting
	for _, v := range s.variants {
		for _, one := range v.settings {
			if !s.branches() || one.Key == "seed" {
				variants = append(variants, one)
			}
		}
	}
	for _, d := range s.search.draws {
		random = append(random, Setting{Key: d.key, Line: d.line})
	}
	earlier := map[string]int{}
	for _, part := range [][]Setting{slices.Concat(s.grid...), variants, random, s.seeds} {
		for _, one := range part {
			if line, ok := earlier[one.Key]; ok {
				return fmt.Errorf("line %d: %.60s is also varied on line %d; vary it in one place", one.Line, one.Key, line)
			}
		}
		for _, one := range slices.Backward(part) {
			earlier[one.Key] = one.Line
		}
	}
	return nil
}
