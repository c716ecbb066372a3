package setting

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// value joins a setting to its field.
type value struct {
	assign func(text string) error
	get    func() any                     // the field in its stored form, or nil for nothing
	stored func(text string) (any, error) // what get would give after assign, without changing the field
}

// Var declares a setting of any type. An error of parse completes a sentence that begins with the flag
// and its text, such as "must be a colour".
func Var[T any](set *Set, field *T, name, initial, placeholder, help string, parse func(string) (T, error)) *Setting {
	return set.add(name, initial, placeholder, help, bind(field, parse, func(x T) any { return x }))
}

func bind[T any](field *T, parse func(string) (T, error), store func(T) any) value {
	return value{
		assign: func(text string) (err error) {
			*field, err = parse(text)
			return err
		},
		get: func() any { return store(*field) },
		stored: func(text string) (any, error) {
			x, err := parse(text)
			return store(x), err
		},
	}
}

// Shorthand declares a flag that has no field and is never stored, since it is expanded into other settings.
func (s *Set) Shorthand(name, placeholder, help string) *Setting {
	nothing := func(string) (struct{}, error) { return struct{}{}, nil }
	return s.add(name, "", placeholder, help, bind(new(struct{}), nothing, func(struct{}) any { return nil })).In(Process)
}

// String declares a setting that takes any text.
func (s *Set) String(field *string, name, initial, placeholder, help string) *Setting {
	return Var(s, field, name, initial, placeholder, help, func(text string) (string, error) { return text, nil })
}

// Bool declares a switch.
func (s *Set) Bool(field *bool, name, initial, help string) *Setting {
	return Var(s, field, name, initial, "", help, ParseBool)
}

// ParseBool reads true or false, or yes, on, 1 and their opposites.
func ParseBool(text string) (bool, error) {
	switch Fold(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

// ChoiceError is the error of a word that is not among a setting's choices, which it lists.
type ChoiceError []string

func (e ChoiceError) Error() string {
	if len(e) == 0 {
		return "has nothing to choose from in this program"
	}
	return "must be one of " + strings.Join(e, ", ")
}

// ParseChoice reads one of the given words, in any case and with underscores for dashes.
func ParseChoice[T ~string](text string, options []T) (T, error) {
	if word := T(Key(text)); slices.Contains(options, word) {
		return word, nil
	}
	return "", ChoiceError(words(options))
}

func words[T ~string](options []T) []string {
	list := make([]string, len(options))
	for i, option := range options {
		list[i] = string(option)
	}
	return list
}

// Choice declares a setting that takes one of some words.
func Choice[T ~string](set *Set, field *T, name, initial string, options []T, help string) *Setting {
	return Var(set, field, name, initial, strings.Join(words(options), "|"), help, func(text string) (T, error) { return ParseChoice(text, options) })
}

// List declares a setting that takes items with commas or spaces between them. It is empty by default,
// and is then not stored, so stored settings that lack it have it empty whatever their preset says.
func List[T any](set *Set, field *[]T, name, placeholder, help string, parseItem func(string) (T, error)) *Setting {
	parse := func(text string) (items []T, err error) {
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }) {
			item, err := parseItem(word)
			if err != nil && word == text {
				return nil, err
			} else if err != nil {
				return nil, fmt.Errorf("holds %q, which %w", word, err)
			}
			items = append(items, item)
		}
		return items, nil
	}
	return set.add(name, "", placeholder, help, bind(field, parse, func(items []T) any {
		if items == nil {
			return nil
		}
		return items
	})).Absent("")
}
