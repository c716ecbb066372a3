package sweep

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/experiments"
	"github.com/dqn/dqn/internal/rundir"
	"github.com/dqn/dqn/internal/text/yamlfile"
)

const (
	maxLabelBytes = 150 // a file's name may have 255
	maxListRunes  = 42  // with its key, a list of tasks must fit in a [rundir.SafeName]
)

// name gives a run its hash, and a folder such as bigfish_resets_multi-step=3_seed=1-0123456789ab. Only the hash
// identifies the run; the rest is for people.
func (r *Run) name() {
	games := r.Config.Course.Games()
	var parts []string
	if r.recipe.Variant != "" {
		parts = append(parts, rundir.SafeName(r.recipe.Variant))
	}
	for _, s := range r.recipe.Grid {
		switch value := shortValue(s); {
		case s.Key == "env" && strings.Contains(value, "=") && r.shared == nil: // the weights may be all that differs
			games = value
		case s.Key != "env" && s.Key != "seed":
			parts = append(parts, FolderPart(Label(s)))
		}
	}
	if r.recipe.Trial > 0 {
		parts = append(parts, fmt.Sprintf("trial=%d", r.recipe.Trial))
	}
	label := strings.Join(slices.Insert(parts, 0, FolderPart(games)), "_")
	label = strings.ToValidUTF8(label[:min(len(label), maxLabelBytes)], "")
	r.hash = r.identity().hash()
	r.Folder = fmt.Sprintf("%s_seed=%d-%s", label, r.Config.Seed, r.hash)
}

// FolderPart returns a text as a part of a folder's name, with a plus for each comma.
func FolderPart(text string) string { return rundir.SafeName(strings.ReplaceAll(text, ",", "+")) }

// Label returns a setting as KEY=VALUE, with a list of tasks in a few words.
func Label(s experiments.Setting) string { return s.Key + "=" + shortValue(s) }

// IsTaskList reports whether a setting's value is a list of tasks.
func IsTaskList(key string) bool { return key == "stages" || key == "mix" || key == "eval-on" }

// shortValue returns a setting's value. A list of tasks becomes a text such as 1M-starpilot,1M-bigfish-hard. One
// that is too long is cut, and ends in a checksum of the whole.
func shortValue(s experiments.Setting) string {
	text := strings.Join(s.Values, ",")
	if !IsTaskList(s.Key) {
		return text
	}
	list, err := yamlfile.Document([]byte(text))
	if err != nil {
		return "none" // it is empty, or else the run is refused
	}
	short := []rune(taskWords(list))
	if len(short) <= maxListRunes {
		return string(short)
	}
	sum := fmt.Sprintf(".%04x", crc32.ChecksumIEEE([]byte(text))>>16)
	return string(short[:maxListRunes-len(sum)]) + sum
}

// taskWords writes a list of tasks, or a part of one, without the keys that its values make plain.
func taskWords(node *yaml.Node) string {
	var words []string
	switch node.Kind {
	case yaml.SequenceNode:
		for _, item := range node.Content {
			words = append(words, taskWords(item))
		}
		return strings.Join(words, ",")
	case yaml.MappingNode:
		entries, _ := yamlfile.Entries(node, "", yamlfile.FlagName) // a fault refuses the run
		for _, e := range entries {
			switch value := taskWords(e.Value); {
			case slices.Contains([]string{"steps", "env", "mode", "mix", "env-arg", "gym-args"}, e.Key):
				words = append(words, value)
			case value == "true":
				words = append(words, e.Key)
			default:
				words = append(words, e.Key+"="+value)
			}
		}
		if words == nil {
			return "same"
		}
		return strings.Join(words, "-")
	}
	return node.Value
}
