package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 16 << 20

var errTooLarge = errors.New("larger than the limit of 16 MB")

// ReadText reads a file with [DecodeText].
func ReadText(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := DecodeText(file)
	if errors.Is(err, errTooLarge) {
		err = fmt.Errorf("%s is %w", path, err)
	}
	return data, err
}

// DecodeText returns a small text that a person saved, as UTF-8 without a byte order mark.
func DecodeText(r io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if len(data) > maxFileBytes {
		return nil, errTooLarge
	}
	return data, err
}

func readFile(path string) ([]Assignment, error) {
	data, err := ReadText(path)
	if err != nil {
		return nil, fmt.Errorf("--config: %w", err)
	}
	return parseFile(path, data)
}

// parseFile reads settings from YAML, of which JSON is a part. It walks the nodes, so that each
// value keeps its spelling and its line, and aliases cannot multiply.
func parseFile(path string, data []byte) ([]Assignment, error) {
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s holds no settings", path)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := decoder.Decode(&second); !errors.Is(err, io.EOF) && (err != nil || second.Content[0].Tag != "!!null") {
		return nil, fmt.Errorf("%s has more than one YAML document", path)
	}
	root := document.Content[0]
	if root.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("%s:%d: expected settings, as in `multi-step: 3`", path, root.Line)
	}
	for pair := range slices.Chunk(root.Content, 2) {
		if pair[0].Value == "config" && pair[1].Kind == yaml.MappingNode { // a run.json
			assignments, err := parseMapping(path, pair[1])
			return slices.DeleteFunc(assignments, func(a Assignment) bool { return a.Key == "out" }), err
		}
	}
	return parseMapping(path, root)
}

func parseMapping(path string, mapping *yaml.Node) ([]Assignment, error) {
	var assignments []Assignment
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, origin := strings.TrimPrefix(Key(pair[0].Value), "--"), fmt.Sprintf("%s:%d", path, pair[0].Line)
		if line, repeated := lines[key]; repeated {
			return nil, fmt.Errorf("%s: %s is already set on line %d", origin, key, line)
		}
		lines[key] = pair[0].Line
		if key == "gym-args" && pair[1].Kind == yaml.MappingNode {
			key = "env-arg"
		}
		texts, err := scalars(pair[1], key == "env-arg")
		if err != nil {
			return nil, fmt.Errorf("%s: %s %w", origin, key, err)
		}
		if key != "env-arg" {
			texts = []string{strings.Join(texts, ",")}
		}
		for _, text := range texts {
			if key == "levels-file" && !filepath.IsAbs(text) {
				text = filepath.Join(filepath.Dir(path), text)
			}
			assignments = append(assignments, Assignment{key, text, origin})
		}
	}
	return assignments, nil
}

// scalars returns a value or a list of them; or where pairs are allowed, a mapping as KEY=VALUE.
func scalars(node *yaml.Node, pairs bool) ([]string, error) {
	if node.Kind == yaml.AliasNode && node.Alias.Kind == yaml.ScalarNode {
		node = node.Alias
	}
	items := node.Content
	if len(items) == 0 && node.Kind != yaml.SequenceNode {
		items = []*yaml.Node{node}
	}
	if len(items) == 0 {
		return nil, errors.New("is an empty list")
	}
	var texts []string
	for i, item := range items {
		switch {
		case item.Tag == "!!null":
			return nil, errors.New("has no value")
		case item.Kind != yaml.ScalarNode || node.Kind == yaml.MappingNode && !pairs:
			return nil, errors.New("must be a value or a list of values")
		case node.Kind == yaml.MappingNode && i%2 == 1:
			texts[i/2] += "=" + item.Value
		default:
			texts = append(texts, item.Value)
		}
	}
	return texts, nil
}
