// Package assign holds settings as they are typed, before any is parsed. Flags, files and other trainers'
// arguments all become lists of assignments, which package config then resolves.
package assign

import (
	"fmt"
	"slices"
	"strings"
)

// Assignment gives one setting a value, as a user would type it.
type Assignment struct {
	Key, Text string
	Origin    string // a file and its line; empty for a flag
}

// Describe begins a message about the assignment.
func (a Assignment) Describe() string {
	text := a.Text
	if len(text) > 60 || text == "" || strings.ContainsAny(text, " \t\r\n") {
		text = fmt.Sprintf("%.60q", text)
	}
	if a.Origin == "" {
		return fmt.Sprintf("--%s %s", a.Key, text)
	}
	return fmt.Sprintf("%s: %s %s", a.Origin, a.Key, text)
}

// List is assignments in the order in which they were given. Of those with one key, the last counts.
type List []Assignment

// Index returns the place of the last assignment to a key, or −1 if there is none.
func (l List) Index(key string) int {
	for i := len(l) - 1; i >= 0; i-- {
		if l[i].Key == key {
			return i
		}
	}
	return -1
}

// Has reports whether a key is assigned.
func (l List) Has(key string) bool { return l.Index(key) >= 0 }

// Get returns the last assignment to a key, or the zero value if there is none.
func (l List) Get(key string) Assignment {
	if i := l.Index(key); i >= 0 {
		return l[i]
	}
	return Assignment{}
}

// Set puts an assignment last, in place of any others to its key.
func (l *List) Set(a Assignment) {
	l.Delete(a.Key)
	*l = append(*l, a)
}

// Delete removes the assignments to some keys.
func (l *List) Delete(keys ...string) {
	*l = slices.DeleteFunc(*l, func(a Assignment) bool { return slices.Contains(keys, a.Key) })
}

// Warning is about settings that are allowed, but unlikely to be meant.
type Warning struct {
	Text  string
	About Assignment // the zero value if no one assignment is at fault
}

// Warn returns a warning about the assignment. The text completes a sentence that begins with it.
func (a Assignment) Warn(text string) Warning {
	return Warning{Text: a.Describe() + " " + text, About: a}
}
