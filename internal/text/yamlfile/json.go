package yamlfile

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v3"
)

// jsonDocument returns the nodes of valid JSON. The YAML parser refuses some of that, such as the pair of
// escapes that Python writes for an emoji.
func jsonDocument(data []byte) (*yaml.Node, error) {
	r := jsonReader{Decoder: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
	r.UseNumber()
	return r.node()
}

type jsonReader struct {
	*json.Decoder
	data   []byte
	offset int64 // where the latest token ends
	line   int   // of that token
}

// node reads the next value or key.
func (r *jsonReader) node() (*yaml.Node, error) {
	token, err := r.Token()
	if err != nil {
		return nil, err
	}
	r.line += bytes.Count(r.data[r.offset:r.InputOffset()], []byte("\n"))
	r.offset = r.InputOffset()

	node := &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(token), Line: r.line}
	switch token.(type) {
	case json.Delim:
		return node, r.fill(node)
	case string:
		node.Tag, node.Style = "!!str", yaml.DoubleQuotedStyle
	case nil:
		node.Tag, node.Value = "!!null", "null"
	default:
		node.Tag = node.ShortTag()
	}
	return node, nil
}

// fill reads the rest of an array or an object, whose node holds its opening bracket.
func (r *jsonReader) fill(node *yaml.Node) error {
	node.Kind, node.Tag = yaml.SequenceNode, "!!seq"
	if node.Value == "{" {
		node.Kind, node.Tag = yaml.MappingNode, "!!map"
	}
	node.Value = ""
	for r.More() {
		child, err := r.node()
		if err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
	_, err := r.Token() // the closing bracket
	return err
}
