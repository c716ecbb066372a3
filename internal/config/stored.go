package config

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Stored returns every setting that has an effect, by name, as JSON is to hold it.
func (c *Config) Stored() map[string]any { return c.stored(true) }

// Learning returns the stored settings that decide what a run learns.
func (c *Config) Learning() map[string]any { return c.stored(false) }

func (c *Config) stored(withLocal bool) map[string]any {
	values := map[string]any{}
	for _, s := range c.settings() {
		if v := s.value.get(); v != nil && s.needs() == "" && (withLocal || !s.local) {
			values[s.name] = v
		}
	}
	return values
}

// Assignments turns stored settings back into assignments, with the given origin.
func Assignments(stored map[string]any, origin string) []Assignment {
	var assignments []Assignment
	for _, key := range slices.Sorted(maps.Keys(stored)) {
		assignments = append(assignments, Assignment{key, Text(stored[key]), origin})
	}
	return assignments
}

// Text returns a stored value as a user would type it.
func Text(stored any) string {
	switch v := reflect.ValueOf(stored); v.Kind() {
	case reflect.Float64:
		return strconv.FormatFloat(v.Float(), 'f', -1, 64)
	case reflect.Slice:
		items := make([]string, v.Len())
		for i := range items {
			items[i] = Text(v.Index(i).Interface())
		}
		return strings.Join(items, ",")
	default:
		return fmt.Sprint(stored)
	}
}
