package archive

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/internal/text/yamlfile"
)

// siteKeys are those of a spec's slurm section that describe a site, and not what a run needs.
var siteKeys = []string{"partition", "account", "options", "setup"}

// spec returns a spec without its comments and what describes the cluster, and with its values scrubbed.
func (s *scrubber) spec(data []byte) ([]byte, error) {
	root, err := yamlfile.Document(data)
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(s.node("", root))
}

// node returns a scrubbed copy of the value of a key, with no comment and no anchor.
func (s *scrubber) node(key string, node *yaml.Node) *yaml.Node {
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: s.value(key, node.Value)}
	if node.Kind != yaml.MappingNode {
		for _, item := range node.Content {
			copied.Content = append(copied.Content, s.node(key, item))
		}
		return copied
	}
	for pair := range slices.Chunk(node.Content, 2) {
		name := yamlfile.FlagName(pair[0].Value)
		if key == "slurm" && slices.Contains(siteKeys, name) {
			continue
		}
		// A variant's key is its name. Within a merge or a distribution, the values are still the outer key's.
		role := "a spec's key"
		if key == "variants" {
			role = "name"
		}
		if name == "<<" || name == "choice" {
			name = key
		}
		copied.Content = append(copied.Content, s.node(role, pair[0]), s.node(name, pair[1]))
	}
	return copied
}
