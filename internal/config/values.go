package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// value joins a setting to its field. An error of set completes a sentence that starts with the
// flag and its text.
type value struct {
	placeholder string // in the help; empty for a switch
	set         func(text string) error
	get         func() any // what is stored, or nil for nothing
}

func bind[T any](field *T, placeholder string, parse func(string) (T, error)) value {
	set := func(text string) (err error) {
		*field, err = parse(text)
		return err
	}
	return value{placeholder, set, func() any { return *field }}
}

// input is a setting that only stands for others, into which it is expanded.
func input(placeholder string) value {
	return value{placeholder, func(string) error { return nil }, func() any { return nil }}
}

func text(field *string, placeholder string) value {
	return bind(field, placeholder, func(text string) (string, error) { return text, nil })
}

func word(field *string, placeholder string) value {
	return bind(field, placeholder, func(text string) (string, error) { return fold(text), nil })
}

func fold(text string) string { return strings.ToLower(strings.TrimSpace(text)) }

func boolean(field *bool) value { return bind(field, "", parseBool) }

func parseBool(text string) (bool, error) {
	switch fold(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, errors.New("must be true or false")
}

func choice[T ~string](field *T, options ...T) value {
	words := make([]string, len(options))
	for i, option := range options {
		words[i] = string(option)
	}
	return bind(field, strings.Join(words, "|"), func(text string) (T, error) {
		if word := Key(text); slices.Contains(words, word) {
			return T(word), nil
		}
		return "", errors.New("must be one of " + strings.Join(words, ", "))
	})
}

var devicePattern = regexp.MustCompile(`^(auto|cpu|cuda(:\d{1,3})?)$`)

func device(field *string) value {
	return bind(field, "auto|cpu|cuda[:N]", func(text string) (string, error) {
		if !devicePattern.MatchString(fold(text)) {
			return "", errors.New("must be auto, cpu, cuda or cuda:N")
		}
		return fold(text), nil
	})
}

func list[T any](field *[]T, placeholder string, parse func(string) (T, error)) value {
	v := bind(field, placeholder, func(text string) (items []T, err error) {
		for _, word := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' }) {
			item, err := parse(word)
			if err != nil {
				return nil, fmt.Errorf("holds %q, which %w", word, err)
			}
			items = append(items, item)
		}
		return items, nil
	})
	v.get = func() any {
		if *field == nil {
			return nil
		}
		return *field
	}
	return v
}

func nameList(field *[]string) value {
	return list(field, "NAME,…", func(word string) (string, error) { return fold(word), nil })
}

func levelList(field *[]int) value { return list(field, "N,…", parseLevel) }
