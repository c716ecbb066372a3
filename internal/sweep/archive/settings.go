package archive

import (
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/internal/sweep"
	"github.com/dqn/dqn/internal/text/yamlfile"
	"github.com/dqn/dqn/setting"
)

// wordSettings are the built-in settings whose values are names, beside those that list their choices.
var wordSettings = []string{"agent", "preset", "mode", "hooks", "auxiliary", "info-keys", "reset-layers", "reset-shrink-layers"}

// argumentSettings are those that give an environment's Python some values by name.
var argumentSettings = []string{"gym-args", "env-arg", "env-reset-options"}

var (
	// onlyNumbers matches a literal of Python such as (4, 5).
	onlyNumbers = regexp.MustCompile(`^([\d\s.,:()\[\]{}+-]|\de|True|False|None)+$`)
	// quantity matches a number, a count, a share or a time as a setting takes it, or several with commas or spaces between.
	quantity = regexp.MustCompile(`^(?i)(([+-]?(\d[\d_]*\.?\d*|\.\d+)(e[+-]?\d+|[kmgt]b?| ?%|/\d+)?|(\d+(\.\d+)?(h|min|ms|m|s))+|cuda:\d+)([, ]+|$))+$`)
	// wrappersWithoutText matches a value of --env-wrappers whose arguments hold no string.
	wrappersWithoutText = regexp.MustCompile(`^[\w\s.,=()\[\]+-]*$`)
	pythonName          = regexp.MustCompile(`\b[A-Za-z_]\w*`)
	// credential matches the name of an argument whose value is withheld even if it is made of numbers.
	credential = regexp.MustCompile(`(?i)passw|secret|api.?key|account|token$|(^|[_-])(pin|key|auth|ip)$`)
	// longNumber finds a whole number of over five significant digits, which is more likely an id than a size.
	longNumber = regexp.MustCompile(`(^|[^\d.])[1-9]\d{4,}[1-9]`)
	// repetition matches what a config row says of levels that repeat.
	repetition = regexp.MustCompile(`^(every level is the same episode|all levels are the same \d+ episodes)$`)
)

// settingText returns what becomes of a setting's text, or of an item of its list.
func (r *redactor) settingText(name, text string) string {
	builtin := r.settings[name]
	switch {
	case name == "name":
		return r.name(text)
	case name == "env" || name == "env-name":
		return r.environments(text)
	case sweep.IsTaskList(name):
		return r.taskList(name, text)
	case name == "out" || name == "python" && r.Anonymous: // a reader has their own
		return ""
	case name == "python" || name == "levels-file":
		return r.label(word, text, name, false)
	case slices.Contains(argumentSettings, name):
		return r.arguments(text)
	case name == "env-wrappers":
		return r.wrappers(text)
	case name == "init-from" || name == "config": // a path, which may lead through a folder that is named after a secret
		return r.decide(withheld, text, name, false)
	case name == "init-digest": // of weights that are not in the archive
		return r.label(build, text, name, false)
	case builtin != nil && quantity.MatchString(text):
		return text
	case slices.Contains(wordSettings, name), builtin != nil && strings.Contains(builtin.Placeholder, "|"), r.isChoice(name, text):
		return r.word(text, name)
	}
	return r.secret(text, name)
}

// isChoice reports whether a text is among the choices of one of this program's settings.
func (r *redactor) isChoice(name, text string) bool {
	s := r.Lookup(name)
	return s != nil && slices.Contains(strings.Split(s.Placeholder, "|"), setting.Key(text))
}

// wrappers returns what becomes of a value of --env-wrappers.
func (r *redactor) wrappers(text string) string {
	const where = "env-wrappers"
	if !wrappersWithoutText.MatchString(text) {
		return r.secret(text, where)
	}
	allKnown := !slices.ContainsFunc(pythonName.FindAllString(text, -1), func(name string) bool { return !r.isTerm(name) })
	return r.decide(withheld, text, where, allKnown || !r.Anonymous)
}

// arguments returns what becomes of an environment's arguments, given as a dict or as one KEY=VALUE.
func (r *redactor) arguments(text string) string {
	if literal, err := yamlfile.Literal(text); err == nil && gjson.Parse(literal).IsObject() {
		return string(r.appendJSON(nil, place{section: inArguments}, gjson.Parse(literal)))
	}
	key, value, isPair := strings.Cut(text, "=")
	if !isPair {
		return r.secret(text, "env-arg")
	}
	key = strings.TrimSpace(key)
	return r.word(key, "env-arg") + "=" + r.argument(key, value)
}

// argument returns what becomes of an argument's value, as it is typed for Python.
func (r *redactor) argument(key, typed string) string {
	literal, err := yamlfile.Literal(typed)
	if err != nil {
		return r.secret(typed, key)
	}
	redacted := string(r.appendJSON(nil, place{section: inArguments, key: key}, gjson.Parse(literal)))
	if redacted == literal && onlyNumbers.MatchString(typed) {
		return typed
	}
	if value := gjson.Parse(redacted); value.Type == gjson.String && literal != typed { // it was typed without quotation marks
		return value.Str
	}
	return redacted
}
