// Package yamlfile reads the YAML and JSON of settings files and specs. It keeps them as nodes, so that
// each value has its spelling and its line. An error that concerns one place begins "line N: ".
package yamlfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxGrowth bounds the nodes and characters that a document gains when its aliases are written out.
const maxGrowth = 4 << 20

// ErrEmpty reports a file that holds nothing but comments.
var ErrEmpty = errors.New("the file is empty")

// Document returns the root of the one document in UTF-8 text. Every alias in it is replaced by the node
// that it names.
func Document(data []byte) (*yaml.Node, error) {
	if json.Valid(data) {
		data = jsonText.ReplaceAllFunc(data, respellForYAML)
	}
	var root *yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	for {
		var next yaml.Node
		err := decoder.Decode(&next)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, syntaxError(data, err)
		}
		if IsNull(next.Content[0]) { // an empty document, as after a final ---
			continue
		}
		if root != nil {
			return nil, fmt.Errorf("line %d: a second YAML document begins; a file holds only one", next.Line)
		}
		root = next.Content[0]
	}
	if root == nil {
		return nil, ErrEmpty
	}
	aliases := expansion{limit: 2*len(data) + maxGrowth, sizes: map[*yaml.Node]int{}}
	if aliases.resolve(root) > aliases.limit {
		return nil, errors.New("what its aliases add is larger than the limit of 4 MB")
	}
	return root, nil
}

// jsonText matches a string of valid JSON, with any space between it and a colon, or else a tab.
var jsonText = regexp.MustCompile(`"(?:[^"\\]|\\.)*"(?:\s*:)?|\t`)

// respellForYAML rewrites a match of jsonText so that the YAML parser takes it. That refuses a little of JSON,
// such as the pair of escapes that Python writes for an emoji. Every value stays on its line.
func respellForYAML(match []byte) []byte {
	end := bytes.LastIndexByte(match, '"') + 1
	var text string
	if json.Unmarshal(match[:end], &text) != nil {
		return []byte(" ")
	}
	respelt := strconv.AppendQuoteToASCII(nil, text)
	if space, isKey := bytes.CutSuffix(match[end:], []byte(":")); isKey {
		respelt = fmt.Appendf(respelt, ": %s", bytes.ReplaceAll(space, []byte("\t"), nil))
	}
	return respelt
}

// InFile puts a file's path before an error of this package, as in "spec.yaml:3: …".
func InFile(path string, err error) error {
	if rest, ok := strings.CutPrefix(err.Error(), "line "); ok {
		return fmt.Errorf("%s:%s", path, rest)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// pasteMistakes lists what often comes along with text copied from a web page or a chat. Each breaks
// the YAML, and the parser's own message does not say why.
var pasteMistakes = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(?m)^```"), "a Markdown fence; remove it"},
	{regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`), "a tab in its indentation; YAML indents with spaces"},
	{regexp.MustCompile(`(?m)^[^#\n]*\x{a0}`), "a non-breaking space; type a plain one"},
	{regexp.MustCompile(`(?m)(^|[ ,{])//`), "a comment that begins with //; comments begin with #"},
}

func syntaxError(data []byte, err error) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(message, "UTF-8") {
		return fmt.Errorf("%s; save the file as UTF-8", message)
	}
	for _, p := range pasteMistakes {
		if at := p.pattern.FindIndex(data); at != nil {
			return fmt.Errorf("%s (line %d has %s)", message, 1+bytes.Count(data[:at[0]], []byte("\n")), p.advice)
		}
	}
	return errors.New(message)
}

// expansion writes out a document's aliases.
type expansion struct {
	limit int
	sizes map[*yaml.Node]int // of the anchored nodes, so that each is visited once
}

// resolve replaces each alias under a node by the node that it names. It returns the size that the node
// would have with those written out, capped just above the limit.
func (x expansion) resolve(node *yaml.Node) int {
	if size, ok := x.sizes[node]; ok {
		return size
	}
	if node.Anchor != "" {
		x.sizes[node] = x.limit + 1 // a node that contains itself meets this size, and is refused
	}
	size := 1 + len(node.Value)
	for i, child := range node.Content {
		if child.Kind == yaml.AliasNode {
			node.Content[i] = child.Alias
		}
		size = min(size+x.resolve(node.Content[i]), x.limit+1)
	}
	if node.Anchor != "" {
		x.sizes[node] = size
	}
	return size
}

// IsNull reports whether a node is YAML's null, or a value that was left out.
func IsNull(node *yaml.Node) bool { return node.Kind == yaml.ScalarNode && node.Tag == "!!null" }
