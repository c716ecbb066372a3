package archive

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"

	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

var (
	taskPair = regexp.MustCompile(`(?s)^([\w.-]+)=(.*)$`)
	// manyLevels is how a task's name gives a long list of levels: by their count and a checksum.
	manyLevels = regexp.MustCompile(`^levels=\d+#[0-9a-f]{8}$`)
)

// environments returns what becomes of one game, or of several with commas between them and perhaps with weights.
func (r *redactor) environments(text string) string {
	games := strings.Split(text, ",")
	for i, item := range games {
		if game, weight, weighted := strings.Cut(item, "="); weighted && quantity.MatchString(weight) {
			games[i] = r.environment(strings.TrimSpace(game)) + "=" + weight
		} else {
			games[i] = r.environment(strings.TrimSpace(item))
		}
	}
	return strings.Join(games, ",")
}

// taskList returns what becomes of a value of stages, mix or eval-on. A run stores JSON, and a spec may have any YAML.
func (r *redactor) taskList(name, text string) string {
	if parsed := gjson.Parse(text); json.Valid([]byte(text)) && parsed.Type == gjson.JSON {
		return string(r.appendJSON(nil, place{section: inSettings, key: name}, parsed))
	}
	node, err := yamlfile.Document([]byte(text))
	switch {
	case err != nil:
		return r.secret(text, name)
	case node.Kind == yaml.ScalarNode:
		return r.environments(node.Value)
	}
	redacted, err := yaml.Marshal(r.specSetting(name, node))
	if err != nil {
		return r.secret(text, name)
	}
	return string(redacted)
}

// task returns what becomes of a task's name, such as `gym:mazes:Maze-v0 num-levels=20 map="big"`. Each part becomes
// what it does among the settings, so a task has one name throughout an archive, and two tasks never have the same.
func (r *redactor) task(name string) string {
	words := taskWords(name)
	for i, text := range words {
		pair := taskPair.FindStringSubmatch(text)
		switch {
		case i == 0:
			words[i] = r.environment(text)
		case manyLevels.MatchString(text):
		case pair == nil:
			words[i] = r.secret(text, "a task's name")
		case r.settings[pair[1]] != nil && r.settings[pair[1]].Scope == setting.Learning && !isJSONText(pair[2]):
			words[i] = pair[1] + "=" + r.settingText(pair[1], pair[2])
		case json.Valid([]byte(pair[2])): // an argument of the environment, even if it is named like a setting
			value := r.appendJSON(nil, place{section: inArguments, key: pair[1]}, gjson.Parse(pair[2]))
			words[i] = r.word(pair[1], "a task's name") + "=" + string(value)
		default:
			words[i] = r.secret(text, "a task's name")
		}
	}
	return strings.Join(words, " ")
}

// isJSONText reports whether a value begins as JSON does that may hold text.
func isJSONText(value string) bool { return strings.IndexAny(value, `"[{`) == 0 }

// taskWords splits a task's name at the spaces that are outside quotation marks and brackets, and not within a list of wrappers.
func taskWords(name string) (words []string) {
	start, depth, quote := 0, 0, byte(0)
	for i := 0; i < len(name); i++ {
		switch c := name[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '(' || c == '[' || c == '{':
			depth++
		case c == ')' || c == ']' || c == '}':
			depth--
		case c == ' ' && depth == 0 && !strings.HasSuffix(name[:i], ","):
			words, start = append(words, name[start:i]), i+1
		}
	}
	return append(words, name[start:])
}
