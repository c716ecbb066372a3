package logging

import (
	"maps"
	"slices"
)

// Names returns the name of every type of row, and those of the rows' own fields.
func Names() []string {
	var names []string
	for rowType, fields := range ownNames() {
		names = slices.AppendSeq(append(names, rowType), maps.Keys(fields))
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" || name == "-" }) // fields without a name in JSON
	slices.Sort(names)
	return slices.Compact(names)
}

// IsAboutTask reports whether rows of a type are each about one task, and so name it in a run that has several.
func IsAboutTask(rowType string) bool {
	return slices.Contains([]string{"episode", "lost", "eval", "confusion", "baseline", "constant", "level"}, rowType)
}
