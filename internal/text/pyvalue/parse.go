package pyvalue

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

const (
	// number matches those of Python and YAML, of which JSON lacks some: .5, 5., +1 and 1_000.
	// Digits with a leading zero, such as 007, are no number in Python.
	number = `[+-]?(?:(?:0|[1-9](?:_?\d)*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?`
	// mostDepth is as deep as Python lets brackets nest.
	mostDepth = 200
)

var (
	wholeNumber = regexp.MustCompile(`^` + number + `$`)
	numberToken = regexp.MustCompile(`^` + number)
	textToken   = regexp.MustCompile(`^(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')`)
	nameToken   = regexp.MustCompile(`^[A-Za-z_][\w.]*`)
)

// IsNumber reports whether a whole text is one number.
func IsNumber(text string) bool { return wholeNumber.MatchString(text) }

// Parse reads one value. JSON's true, false and null are Python's constants too.
func Parse(source string) (Value, error) {
	p := parser{rest: source}
	v, err := p.value(0)
	if err == nil && strings.TrimSpace(p.rest) != "" {
		err = p.unexpected()
	}
	return v, err
}

// parser reads from the start of what is left of the source.
type parser struct{ rest string }

// take passes over a mark, if that comes next.
func (p *parser) take(mark string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), mark)
	return found
}

// token returns what a pattern matches next, and passes over it.
func (p *parser) token(pattern *regexp.Regexp) string {
	match := pattern.FindString(strings.TrimSpace(p.rest))
	p.take(match)
	return match
}

func (p *parser) unexpected() error {
	if rest := strings.TrimSpace(p.rest); rest != "" {
		return fmt.Errorf("%.20q is unexpected", rest)
	}
	return errors.New("it ends too soon")
}

func (p *parser) value(depth int) (Value, error) {
	switch {
	case depth > mostDepth:
		return Value{}, errors.New("its brackets nest too deeply")
	case p.take("["):
		return p.items(List, "]", depth)
	case p.take("("):
		return p.items(Tuple, ")", depth)
	case p.take("{"):
		return p.items(Dict, "}", depth)
	case p.take("dict("):
		return p.keywords(depth)
	}
	if token := p.token(textToken); token != "" {
		return Value{Kind: Text, Text: unquote(token)}, nil
	}
	if token := p.token(numberToken); token != "" {
		text, err := jsonNumber(token)
		return Value{Kind: Number, Text: text}, err
	}
	name := p.token(nameToken)
	if name == "" {
		return Value{}, p.unexpected()
	}
	for constant, word := range jsonWords {
		if name == word {
			name = constant
		}
	}
	return Value{Kind: Name, Text: name}, nil
}

// items reads up to a closing bracket. Between braces, items without keys make a set.
func (p *parser) items(kind Kind, end string, depth int) (Value, error) {
	v, comma := Value{Kind: kind}, true
	for !p.take(end) {
		if !comma {
			return v, p.unexpected()
		}
		item, err := p.value(depth + 1)
		if err == nil && kind == Dict && p.take(":") {
			v.Keys = append(v.Keys, item)
			item, err = p.value(depth + 1)
		}
		if err != nil {
			return v, err
		}
		v.Items, comma = append(v.Items, item), p.take(",")
	}
	switch {
	case kind == Tuple && len(v.Items) == 1 && !comma: // mere brackets
		return v.Items[0], nil
	case kind == Dict && v.Keys == nil && v.Items != nil:
		v.Kind = Set
	case kind == Dict && len(v.Keys) != len(v.Items):
		return v, errors.New("an item of a dict has no key")
	}
	return v, nil
}

// keywords reads the rest of dict(KEY=VALUE, …).
func (p *parser) keywords(depth int) (Value, error) {
	v, comma := Value{Kind: Dict}, true
	for !p.take(")") {
		key := p.token(nameToken)
		if !comma || key == "" || !p.take("=") {
			return v, p.unexpected()
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return v, err
		}
		v.Keys, v.Items = append(v.Keys, Value{Kind: Text, Text: key}), append(v.Items, item)
		comma = p.take(",")
	}
	return v, nil
}

// unquote returns what a text token stands for. As in Python, a backslash that begins no escape stays.
func unquote(token string) string {
	var text strings.Builder
	for rest := token[1 : len(token)-1]; rest != ""; {
		if strings.HasPrefix(rest, `\'`) || strings.HasPrefix(rest, `\"`) {
			rest = rest[1:]
		}
		r, _, tail, err := strconv.UnquoteChar(rest, 0)
		if err != nil {
			r, tail = '\\', rest[1:]
		}
		text.WriteRune(r)
		rest = tail
	}
	return text.String()
}

// jsonNumber respells a number so that a real one stays real.
func jsonNumber(token string) (string, error) {
	text := strings.TrimPrefix(strings.ReplaceAll(token, "_", ""), "+")
	if json.Valid([]byte(text)) {
		return text, nil
	}
	x, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return "", fmt.Errorf("%.40s is not a number that Python can hold", token)
	}
	text = strconv.FormatFloat(x, 'g', -1, 64)
	if !strings.ContainsAny(text, ".e") {
		text += ".0"
	}
	return text, nil
}
