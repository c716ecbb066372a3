package experiments

import (
	"maps"
	"slices"

	"github.com/dqn/dqn/internal/text/yamlfile"
)

// entry is a key with its value, or with one item of its list.
type entry = yamlfile.Entry

// keysOf lists the pairs of a section, with their keys spelt as flags are.
func keysOf(section entry) ([]entry, error) {
	return yamlfile.Entries(section.Value, section.Key, yamlfile.FlagName)
}

// readKeys hands each entry to the reader of its key.
func readKeys(list []entry, readers map[string]func(entry) error) error {
	for _, e := range list {
		read, ok := readers[e.Key]
		if !ok {
			return &UnknownKeyError{e.Line, e.Key, slices.Sorted(maps.Keys(readers))}
		}
		if err := read(e); err != nil {
			return err
		}
	}
	return nil
}

// storeIn returns a reader for [readKeys] that parses an entry and stores the result in a field.
func storeIn[T any](field *T, read func(entry) (T, error)) func(entry) error {
	return func(e entry) (err error) {
		*field, err = read(e)
		return err
	}
}
