package yamlfile

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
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
			if readsAsText := err == nil && literal == quoted(node.Value); readsAsText || !isText(node) {
				return pair.Key + "=" + node.Value, nil
			}
		}
		literal, err := asJSON(pair)
		return pair.Key + "=" + literal, err
	})
}

// isText reports whether a plain value was marked as text, by quotation marks, a block or the tag !!str.
func isText(node *yaml.Node) bool { return node.Style != 0 && node.Tag == "!!str" }

func asJSON(e Entry) (string, error) {
	switch node := e.Value; {
	case node.Kind == yaml.MappingNode:
		pairs, err := Entries(node, e.Key, strings.TrimSpace)
		if err != nil {
			return "", err
		}
		members, err := ReadEach(pairs, func(pair Entry) (string, error) {
			value, err := asJSON(pair)
			return quoted(pair.Key) + ":" + value, err
		})
		return "{" + strings.Join(members, ",") + "}", err
	case node.Kind == yaml.SequenceNode:
		list, err := Items(e)
		if err != nil {
			return "", err
		}
		items, err := ReadEach(list, asJSON)
		return "[" + strings.Join(items, ",") + "]", err
	case IsNull(node):
		return "null", nil
	case isText(node):
		return quoted(node.Value), nil
	}
	literal, err := Literal(e.Value.Value)
	if err != nil {
		return "", e.Errorf("%.20s %v", e.Value.Value, err)
	}
	return literal, nil
}

// looseNumber matches the numbers of Python and YAML, of which JSON lacks some: .5, 5., +1 and 1_000.
// Digits with a leading zero, such as 007, are no number in Python, and stay text.
var looseNumber = regexp.MustCompile(`^[+-]?((0|[1-9](_?\d)*)(\.\d*)?|\.\d+)([eE][+-]?\d+)?$`)

// Literal returns the JSON of a value that was typed for Python. JSON stays as it is, Python's words and
// numbers mean what they do there, and anything else is text. Its error completes a sentence about the text.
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
	case looseNumber.MatchString(word):
		return jsonNumber(strings.TrimPrefix(strings.ReplaceAll(word, "_", ""), "+"))
	}
	return quoted(text), nil
}

// jsonNumber respells a number so that a real one stays real.
func jsonNumber(text string) (string, error) {
	if json.Valid([]byte(text)) {
		return text, nil
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return "", fmt.Errorf("is not a number that Python can hold: %w", err)
	}
	text = strconv.FormatFloat(x, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text, nil
}

func quoted(text string) string {
	data, _ := json.Marshal(text) // any string has a JSON form
	return string(data)
}
