package yamlfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Entry is a key with its value, or with one item of its list.
type Entry struct {
	Key   string
	Line  int
	Value *yaml.Node
}

// Errorf returns an error of the form "line N: KEY message".
func (e Entry) Errorf(format string, args ...any) error {
	return fmt.Errorf("line %d: %.60s %s", e.Line, e.Key, fmt.Sprintf(format, args...))
}

// FlagName spells a key as its flag is spelt, without the leading dashes: "--Multi_Step" becomes
// "multi-step".
func FlagName(key string) string {
	return strings.TrimLeft(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "_", "-"), "- ")
}

// Entries lists a mapping's pairs in order, followed by those that its merge keys (<<) add. Null counts
// as an empty mapping. Each key is passed through spell, and what names the mapping in errors.
func Entries(node *yaml.Node, what string, spell func(string) string) ([]Entry, error) {
	if node.Kind != yaml.MappingNode && !IsNull(node) {
		return nil, fmt.Errorf("line %d: %.60s must hold `key: value` pairs", node.Line, what)
	}
	var list []Entry
	var merged []*yaml.Node
	lines := map[string]int{}
	for pair := range slices.Chunk(node.Content, 2) {
		key, value := pair[0], pair[1]
		e := Entry{Key: spell(key.Value), Line: key.Line, Value: value}
		switch line, repeated := lines[e.Key]; {
		case key.Tag == "!!merge" && e.Value.Kind == yaml.SequenceNode:
			merged = append(merged, e.Value.Content...)
		case key.Tag == "!!merge":
			merged = append(merged, e.Value)
		case e.Key == "":
			return nil, fmt.Errorf("line %d: a key must be a name", e.Line)
		case len(list) > 0 && IsNull(value) && isDigitGroup(node, key):
			return nil, list[len(list)-1].splitNumber(list[len(list)-1].Value, key)
		case repeated:
			return nil, e.Errorf("is already set on line %d", line)
		default:
			list = append(list, e)
			lines[e.Key] = e.Line
		}
	}
	for _, source := range merged {
		inherited, err := Entries(source, "what << merges", spell)
		if err != nil {
			return nil, err
		}
		for _, e := range inherited {
			if _, overridden := lines[e.Key]; !overridden {
				list = append(list, e)
				lines[e.Key] = e.Line
			}
		}
	}
	return list, nil
}

var digitGroup = regexp.MustCompile(`^0\d\d$`)

// isDigitGroup reports whether a child of a node is the tail of a number with a comma in it: YAML reads
// [250,000] as 250 and 000.
func isDigitGroup(node, child *yaml.Node) bool {
	return node.Style == yaml.FlowStyle && child.Style == 0 && digitGroup.MatchString(child.Value)
}

func (e Entry) splitNumber(head, tail *yaml.Node) error {
	return e.Errorf("holds %.20s,%s, which is two values; write numbers without commas, as in 250k or 0.001", head.Value, tail.Value)
}

// Items returns an entry for each item of a list. Any other value counts as a list of one.
func Items(e Entry) ([]Entry, error) {
	if e.Value.Kind != yaml.SequenceNode {
		return []Entry{e}, nil
	}
	list := make([]Entry, len(e.Value.Content))
	for i, item := range e.Value.Content {
		list[i] = Entry{e.Key, item.Line, item}
		if i > 0 && isDigitGroup(e.Value, item) {
			return nil, list[i].splitNumber(list[i-1].Value, item)
		}
	}
	return list, nil
}

// Scalar returns a plain value as it was written.
func Scalar(e Entry) (string, error) {
	switch {
	case IsNull(e.Value):
		return "", e.Errorf("has no value")
	case e.Value.Kind != yaml.ScalarNode:
		return "", e.Errorf("must be a plain value")
	}
	return e.Value.Value, nil
}

// Scalars returns a plain value, or each of a list's.
func Scalars(e Entry) ([]string, error) {
	list, err := Items(e)
	if err != nil {
		return nil, err
	}
	return ReadEach(list, Scalar)
}

// ReadEach reads every entry of a list, and stops at the first error.
func ReadEach[T any](list []Entry, read func(Entry) (T, error)) ([]T, error) {
	var results []T
	for _, e := range list {
		result, err := read(e)
		if err != nil {
			return nil, err
		}
		results = append(results, result)
	}
	return results, nil
}

// Text returns an entry's value as YAML that stands alone, for a setting whose value is a document of its own.
func Text(e Entry) (string, error) {
	if err := refuseBlanks(e.Value); err != nil {
		return "", err
	}
	text, err := yaml.Marshal(bare(e.Value))
	return string(text), err
}

// refuseBlanks finds a key without a value, which would be written as an empty text.
func refuseBlanks(node *yaml.Node) error {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 1 && IsNull(child) && child.Value == "" {
			return Entry{Key: node.Content[i-1].Value, Line: node.Content[i-1].Line}.Errorf("has no value")
		}
		if err := refuseBlanks(child); err != nil {
			return err
		}
	}
	return nil
}

// bare returns a copy of a node without its comments and anchors.
func bare(node *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, bare(child))
	}
	return copied
}

// JoinLists returns, as YAML, the items of some documents that are each a list or one item.
func JoinLists(documents ...string) (string, error) {
	joined := &yaml.Node{Kind: yaml.SequenceNode}
	for _, text := range documents {
		root, err := Document([]byte(text))
		if err != nil {
			return "", err
		}
		items, err := Items(Entry{Value: root})
		if err != nil {
			return "", err
		}
		for _, item := range items {
			joined.Content = append(joined.Content, item.Value)
		}
	}
	return Text(Entry{Value: joined})
}
