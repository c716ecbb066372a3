package report

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/setting"
)

// The settings that hold a list of changes, as JSON text.
const (
	stagesKey = "stages"
	mixKey    = "mix"
)

func isCourseKey(key string) bool { return key == stagesKey || key == mixKey }

// readList returns the items of such a setting, or nil if it is no list of them.
func readList(value any) (items []map[string]any) {
	text, _ := value.(string)
	if json.Unmarshal([]byte(text), &items) != nil || slices.ContainsFunc(items, func(item map[string]any) bool { return item == nil }) {
		return nil
	}
	return items
}

// courseText writes stages as one word such as starpilot:500k>num-levels=200/reset:500k>bigfish, and a mix as one such
// as bigfish*3+starpilot. It returns "" for any other setting.
func courseText(key string, value any) string {
	switch key {
	case stagesKey:
		return strings.Join(collect(readList(value), changeText), ">")
	case mixKey:
		return strings.Join(collect(readList(value), changeText), "+")
	}
	return ""
}

// changeText writes one stage, or one task of a mix.
func changeText(change map[string]any) string {
	var words []string
	mix := courseText(mixKey, change[mixKey])
	if env, ok := change["env"].(string); ok && !strings.HasPrefix(mix, env) {
		words = append(words, env)
	}
	for _, key := range slices.Sorted(maps.Keys(change)) {
		switch value := change[key]; {
		case key == "env" || key == "steps" || key == "weight" || value == nil && change["env"] != nil:
		case key == mixKey && mix != "":
			words = append(words, mix)
		case value == nil:
			words = append(words, "no-"+key)
		case value == true:
			words = append(words, key)
		default:
			words = append(words, key+"="+strings.NewReplacer(`"`, "", " ", "").Replace(setting.Text(value)))
		}
	}
	text := strings.Join(words, "/")
	if weight, ok := change["weight"]; ok && weight != 1.0 {
		text += "*" + setting.Text(weight)
	}
	if steps, ok := change["steps"].(float64); ok {
		text = strings.TrimPrefix(text+":"+strings.ReplaceAll(exactSteps(int(steps)), ",", ""), ":")
	}
	if text == "" {
		return "same"
	}
	return text
}
