package archive

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/internal/text/yamlfile"
)

// spec returns a new spec that describes the same runs, redacted. It has none of the old one's comments, anchors or own tags.
func (r *redactor) spec(data []byte) ([]byte, error) {
	if r.KeepSecrets {
		return data, nil
	}
	if bytes.Contains(data, []byte("#")) {
		r.leftOut["specs' comments"] = true
	}
	root, err := yamlfile.Document(data)
	if err != nil {
		return nil, err
	}
	return yaml.Marshal(mapping(root, r.specKey, r.specSection))
}

func (r *redactor) specSection(key string, node *yaml.Node) *yaml.Node {
	switch key = yamlfile.FlagName(key); key {
	case "base", "grid":
		return mapping(node, r.specKey, r.specSetting)
	case "variants":
		name := func(text string) string { return r.name(strings.TrimSpace(text)) }
		return mapping(node, name, func(_ string, variant *yaml.Node) *yaml.Node { return mapping(variant, r.specKey, r.specSetting) })
	case "random":
		return mapping(node, r.specKey, r.specDistribution)
	case "slurm":
		return mapping(node, r.specKey, r.specResource)
	}
	return r.specSetting(key, node)
}

// specKey returns what becomes of a key that is spelt as a flag may be.
func (r *redactor) specKey(key string) string { return r.word(yamlfile.FlagName(key), "a spec") }

// specDistribution redacts a setting of a random search, whose values lie one level down.
func (r *redactor) specDistribution(key string, node *yaml.Node) *yaml.Node {
	if node.Kind != yaml.MappingNode {
		return r.specSetting(key, node)
	}
	return mapping(node, r.specKey, func(_ string, values *yaml.Node) *yaml.Node { return r.specSetting(key, values) })
}

// specSetting redacts a setting's value, or a list of values.
func (r *redactor) specSetting(key string, node *yaml.Node) *yaml.Node {
	key = yamlfile.FlagName(key)
	switch {
	case node.Kind == yaml.SequenceNode:
		return sequence(key, node, r.specSetting)
	case node.Kind == yaml.MappingNode && slices.Contains(argumentSettings, key):
		return r.specArgument(key, node)
	case node.Kind == yaml.MappingNode:
		return mapping(node, r.specKey, r.specSetting)
	case r.settings[key] == nil && key != "config" && (node.Style == 0 || r.isTerm(key)) && quantity.MatchString(node.Value): // as seeds are
		return scalar(node, node.Value)
	}
	return scalar(node, r.settingText(key, node.Value))
}

// tupleTag is how PyYAML marks a tuple.
const tupleTag = "!!python/tuple"

// specArgument redacts the value of an environment's argument.
func (r *redactor) specArgument(key string, node *yaml.Node) *yaml.Node {
	switch {
	case node.Kind == yaml.SequenceNode:
		list := sequence(key, node, r.specArgument)
		if node.Tag == tupleTag {
			list.Tag = tupleTag
		}
		return list
	case node.Kind == yaml.MappingNode:
		return mapping(node, func(name string) string { return r.word(strings.TrimSpace(name), key) }, r.specArgument)
	case node.Style != 0 && node.Tag == "!!str":
		return scalar(node, r.secret(node.Value, key))
	}
	return scalar(node, r.argument(key, node.Value))
}

// slurmAmount matches a count, a size or a time, which may follow the model of a GPU.
var slurmAmount = regexp.MustCompile(`^(?i)(?:[a-z][\w.-]*:)?(\d[\d:-]*(?:[KMGT]B?)?)$`)

// specResource redacts a key of the slurm section. It returns nil for one that says nothing of what a run needs.
func (r *redactor) specResource(key string, node *yaml.Node) *yaml.Node {
	key = yamlfile.FlagName(key)
	if slices.Contains([]string{"partition", "account", "gpus"}, key) && !r.Anonymous {
		return scalar(node, node.Value)
	}
	amount := slurmAmount.FindStringSubmatch(node.Value)
	if slices.Contains([]string{"gpus", "cpus", "mem", "time"}, key) && amount != nil {
		return scalar(node, amount[1])
	}
	r.leftOut["slurm."+key] = true
	return nil
}

// mapping returns a new mapping with a node's pairs, also those that it merges, each passed through two functions.
// A pair whose value becomes nil is left out, and so is all of a node that is no valid mapping.
func mapping(node *yaml.Node, key func(string) string, value func(key string, node *yaml.Node) *yaml.Node) *yaml.Node {
	made := &yaml.Node{Kind: yaml.MappingNode, Style: node.Style & yaml.FlowStyle}
	pairs, _ := yamlfile.Entries(node, "", strings.TrimSpace) // a sweep copies only a spec that it has read
	for _, pair := range pairs {
		if redacted := value(pair.Key, pair.Value); redacted != nil {
			made.Content = append(made.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key(pair.Key)}, redacted)
		}
	}
	return made
}

func sequence(key string, node *yaml.Node, item func(key string, node *yaml.Node) *yaml.Node) *yaml.Node {
	made := &yaml.Node{Kind: yaml.SequenceNode, Style: node.Style & yaml.FlowStyle}
	for _, child := range node.Content {
		made.Content = append(made.Content, item(key, child))
	}
	return made
}

// scalar returns a new value with some text, which is quoted if the old one was marked as text.
func scalar(old *yaml.Node, text string) *yaml.Node {
	made := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	switch {
	case yamlfile.IsNull(old):
		made.Value = "null"
	case text == "" || old.Style != 0 && old.Tag == "!!str":
		made.Style = yaml.DoubleQuotedStyle
	}
	return made
}
