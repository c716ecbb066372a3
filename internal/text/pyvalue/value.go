// Package pyvalue reads values as Python writes them, such as (4, 5), {'lanes': 3} or dict(activation_fn=nn.ReLU).
// It evaluates nothing.
package pyvalue

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Kind is a value's type.
type Kind int

// The kinds.
const (
	Number Kind = iota
	Text
	Name // True, False, None, or any other, such as nn.ReLU
	List
	Tuple
	Set
	Dict
)

// Value is one value, with those that it holds.
type Value struct {
	Kind  Kind
	Text  string  // a number as JSON spells it, a text without its quotation marks, or a name
	Keys  []Value // of a dict, one for each item
	Items []Value
}

// jsonWords are JSON's for Python's three constants.
var jsonWords = map[string]string{"True": "true", "False": "false", "None": "null"}

// String returns the value as Python's source, in one spelling however it was written.
func (v Value) String() string {
	items := make([]string, len(v.Items))
	for i, item := range v.Items {
		items[i] = item.String()
		if v.Kind == Dict {
			items[i] = v.Keys[i].String() + ": " + items[i]
		}
	}
	joined := strings.Join(items, ", ")
	switch {
	case v.Kind == Text:
		return Quoted(v.Text)
	case v.Kind == List:
		return "[" + joined + "]"
	case v.Kind == Tuple && len(items) == 1:
		return "(" + joined + ",)"
	case v.Kind == Tuple:
		return "(" + joined + ")"
	case v.Kind == Set || v.Kind == Dict:
		return "{" + joined + "}"
	}
	return v.Text
}

// JSON returns a literal as JSON. That has no tuple, no set and no key but text, and a list in a tuple's place would
// silently compare as unequal to it. So those become {"__python__": SOURCE}, which the Python worker reads back.
func (v Value) JSON() (string, error) {
	items := make([]string, len(v.Items))
	for i, item := range v.Items {
		text, err := item.JSON()
		if err != nil {
			return "", err
		}
		if v.Kind == Dict {
			key, err := v.Keys[i].JSON()
			if err != nil {
				return "", err
			}
			text = key + ":" + text
		}
		items[i] = text
	}
	otherKeys := slices.ContainsFunc(v.Keys, func(key Value) bool { return key.Kind != Text })
	switch {
	case v.Kind == Tuple || v.Kind == Set || otherKeys:
		return `{"__python__":` + Quoted(v.String()) + "}", nil
	case v.Kind == List:
		return "[" + strings.Join(items, ",") + "]", nil
	case v.Kind == Dict:
		return "{" + strings.Join(items, ",") + "}", nil
	case v.Kind == Name && jsonWords[v.Text] == "":
		return "", fmt.Errorf("%.40s is a name, and no value", v.Text)
	case v.Kind == Name:
		return jsonWords[v.Text], nil
	}
	return v.String(), nil
}

// Quoted returns a text in a form that is both JSON and Python.
func Quoted(text string) string {
	data, _ := json.Marshal(text) // any string has a JSON form
	return string(data)
}
