package yamlfile

import (
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/internal/text/pyvalue"
)

// Arguments returns a mapping's pairs as KEY=VALUE, as --env-arg takes them. Each value keeps its type, which
// [Literal] reads back: text that could pass for something else is quoted, and a list or a mapping is JSON.
func Arguments(e Entry) ([]string, error) {
	pairs, err := Entries(e.Value, e.Key, strings.TrimSpace)
	if err != nil {
		return nil, err
	}
	return ReadEach(pairs, func(pair Entry) (string, error) {
		node := pair.Value
		if IsNull(node) && node.Value == "" {
			return "", pair.Errorf("has no value; null passes Python's None")
		}
		if node.Kind == yaml.ScalarNode && !IsNull(node) {
			literal, err := Literal(node.Value)
			if readsAsText := err == nil && literal == pyvalue.Quoted(node.Value); readsAsText || !isText(node) {
				return pair.Key + "=" + node.Value, nil
			}
		}
		literal, err := AsJSON(pair)
		return pair.Key + "=" + literal, err
	})
}

// isText reports whether a plain value was marked as text, by quotation marks, a block or the tag !!str.
func isText(node *yaml.Node) bool { return node.Style != 0 && node.Tag == "!!str" }

// AsJSON returns an entry's value as JSON, with the types that [Literal] gives.
func AsJSON(e Entry) (string, error) {
	switch node := e.Value; {
	case node.Kind == yaml.MappingNode:
		pairs, err := Entries(node, e.Key, strings.TrimSpace)
		if err != nil {
			return "", err
		}
		members, err := ReadEach(pairs, func(pair Entry) (string, error) {
			value, err := AsJSON(pair)
			return pyvalue.Quoted(pair.Key) + ":" + value, err
		})
		return "{" + strings.Join(members, ",") + "}", err
	case node.Kind == yaml.SequenceNode:
		list, err := Items(e)
		if err != nil {
			return "", err
		}
		items, err := ReadEach(list, AsJSON)
		if err == nil && node.Tag == "!!python/tuple" && len(items) > 0 { // as PyYAML writes one
			return pythonAsJSON("(" + strings.Join(items, ",") + ",)")
		}
		return "[" + strings.Join(items, ",") + "]", err
	case IsNull(node):
		return "null", nil
	case isText(node):
		return pyvalue.Quoted(node.Value), nil
	}
	literal, err := Literal(e.Value.Value)
	if err != nil {
		return "", e.Errorf("%.20s %v", e.Value.Value, err)
	}
	return literal, nil
}

// Literal returns the JSON of a value that was typed for Python. JSON stays as it is, Python's literals mean what they
// do there, and anything else is text, unless it begins as a literal does. Its error completes a sentence about the text.
func Literal(text string) (string, error) {
	switch word := strings.ToLower(strings.TrimSpace(text)); {
	case word == "true" || word == "false":
		return word, nil
	case word == "none":
		return "null", nil
	case word == "yes" || word == "no" || word == "on" || word == "off":
		return "", fmt.Errorf(`would reach Python as text, which is always true; write true or false, or "%s" in quotation marks`, text)
	case word == ".inf" || word == "-.inf": // JSON has no infinity, but Python reads this as one
		return strings.TrimSuffix(word, ".inf") + "1e999", nil
	case json.Valid([]byte(text)):
		return text, nil
	case pyvalue.IsNumber(word) || strings.IndexAny(word, `[{('`) == 0 || strings.HasPrefix(word, "dict("):
		literal, err := pythonAsJSON(text)
		if err != nil {
			return "", fmt.Errorf(`is not a literal of Python, since %w; write one such as (4, 5) or ['a', 'b'], or put text in "quotation marks"`, err)
		}
		return literal, nil
	}
	return pyvalue.Quoted(text), nil
}

func pythonAsJSON(source string) (string, error) {
	value, err := pyvalue.Parse(source)
	if err != nil {
		return "", err
	}
	return value.JSON()
}
