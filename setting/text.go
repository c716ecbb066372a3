package setting

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

// Error is a fault in the settings, which the user can mend. It ends dqn with exit code 2.
type Error struct{ error }

func (e Error) Unwrap() error { return e.error }

// Errorf returns an [Error].
func Errorf(format string, args ...any) error { return Error{fmt.Errorf(format, args...)} }

// Fold returns a text in lower case, without the space around it.
func Fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

// Key returns a name in its usual spelling: lower case, with dashes for underscores.
func Key(name string) string { return strings.ReplaceAll(Fold(name), "_", "-") }

var namePattern = regexp.MustCompile(`^[a-z][a-z0-9-]*$`)

// IsName reports whether a text can name a setting or a choice: lower-case letters, digits and dashes.
func IsName(text string) bool { return namePattern.MatchString(text) }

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

// Differences returns the first run's value of each setting that two runs do not store alike. It is nil for a
// setting that only the second stores.
func Differences(first, second map[string]any) map[string]any {
	different := map[string]any{}
	for _, stored := range []map[string]any{first, second} {
		for name := range stored {
			if Text(first[name]) != Text(second[name]) {
				different[name] = first[name]
			}
		}
	}
	return different
}
