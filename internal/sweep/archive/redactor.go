package archive

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/setting"
)

// redactor decides what becomes of each text on its way into an archive. A text stays only if the redactor can vouch for
// it, or the user asked for it; any other becomes a placeholder. There are two standards:
//
//   - A secret is free text that a program was given or wrote, such as an environment's argument or an error. In any
//     archive it stays only if it is a term of the vocabulary.
//   - A label is what a user called something. In a plain archive it stays unless it is an address, and in an anonymous
//     one only if it is a phrase of the vocabulary.
type redactor struct {
	Options
	*vocabulary
	kinds   map[kind]*placeholders
	hidden  []string        // as spaced gives them
	kept    map[string]bool // the texts of Keep, and whether each has been met
	leftOut map[string]bool // the parts that have no placeholder
	stayed  map[string]bool // dqn's own terms that hold a hidden word
	// withholdings counts the times that a secret has been replaced.
	withholdings int
	// What the keys and the fields so far have become.
	keys   map[string]string
	fields map[placedText]string
}

func newRedactor(options Options) *redactor {
	r := &redactor{
		Options: options, vocabulary: newVocabulary(options.Builtin),
		kinds: map[kind]*placeholders{}, kept: map[string]bool{}, leftOut: map[string]bool{}, stayed: map[string]bool{},
		keys: map[string]string{}, fields: map[placedText]string{},
	}
	for _, k := range []kind{runName, environment, runID, build, folder, word, withheld} {
		r.kinds[k] = newPlaceholders(k)
	}
	for _, text := range options.Hidden {
		if words := spaced(text); strings.TrimSpace(words) != "" {
			r.hidden = append(r.hidden, words)
		}
	}
	for _, text := range options.Keep {
		r.kept[text] = false
		for item := range strings.SplitSeq(text, ",") {
			r.kept[strings.TrimSpace(item)] = false
		}
	}
	return r
}

// renumber puts the placeholders so far in order. What was redacted before must be redacted again.
func (r *redactor) renumber() {
	for _, p := range r.kinds {
		p.renumber()
	}
	clear(r.keys)
	clear(r.fields)
}

// spaced returns a text's words and numbers in lower case, each between spaces.
func spaced(text string) string {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return " " + strings.Join(words, " ") + " "
}

func (r *redactor) holdsHidden(text string) bool {
	words := spaced(text)
	return slices.ContainsFunc(r.hidden, func(hidden string) bool { return strings.Contains(words, hidden) })
}

// decide returns a text if it is vouched for or is to be kept, and otherwise its placeholder.
func (r *redactor) decide(k kind, text, where string, vouched bool) string {
	if text == "" || r.KeepSecrets {
		return text
	}
	p := r.kinds[k]
	if _, asked := r.kept[text]; asked {
		r.kept[text] = true
		return text
	}
	couldPassForAnother := strings.HasPrefix(text, string(k)+"-")
	if vouched && p.given[text] == "" && !couldPassForAnother && !r.holdsHidden(text) {
		if k == runName || k == environment {
			p.passed[text] = true
		}
		return text
	}
	if k == withheld {
		r.withholdings++
	}
	delete(p.passed, text)
	return p.replace(text, where)
}

func (r *redactor) secret(text, where string) string {
	return r.decide(withheld, text, where, r.isTerm(text))
}

// label returns what becomes of a label of some kind. In an anonymous archive that depends on vouched.
func (r *redactor) label(k kind, text, where string, vouched bool) string {
	if r.Anonymous {
		return r.decide(k, text, where, vouched)
	}
	return r.decide(withheld, text, where, !strings.Contains(text, "://") && !strings.Contains(text, "@"))
}

func (r *redactor) name(text string) string { return r.label(runName, text, "name", r.isPhrase(text)) }

// word returns what becomes of the name of a field, a setting, a choice or a layer.
func (r *redactor) word(text, where string) string {
	if !r.isTerm(text) {
		return r.label(word, text, where, r.isPhrase(text))
	}
	if r.holdsHidden(text) { // no report or run would work with another
		r.stayed[text] = true
	}
	return text
}

// environment returns what becomes of a value of --env.
func (r *redactor) environment(text string) string {
	if r.isBuiltinGame(text) {
		return text
	}
	return r.label(environment, text, "env", publicEnvironment.MatchString(r.fullEnvironment(text)))
}

// checkKept refuses a text of Keep that was met nowhere, and so is likely mistyped.
func (r *redactor) checkKept() error {
	for _, text := range r.Keep {
		for item := range strings.SplitSeq(text, ",") {
			if item = strings.TrimSpace(item); !r.kept[text] && !r.kept[item] && !r.isTerm(item) && !r.isBuiltinGame(item) {
				return setting.Errorf("--keep %q: the runs hold no such text; give the whole of a name or a value, as it is spelt there", item)
			}
		}
	}
	return nil
}

// tell says what was replaced. A secret goes by its place, since what is printed may be recorded too.
func (r *redactor) tell() {
	const most = 40
	var lines []string
	for _, k := range []kind{runName, environment, word, folder, build, withheld} {
		p := r.kinds[k]
		texts := p.texts
		for _, text := range texts[:min(len(texts), most)] {
			what := fmt.Sprintf("%.100q", text)
			if k == withheld {
				what = fmt.Sprintf("a text in %.100q", p.where[text])
			}
			lines = append(lines, fmt.Sprintf("\n  %-12s %s", p.given[text], what))
		}
		if len(texts) > most {
			lines = append(lines, fmt.Sprintf("\n  and %d more of that kind", len(texts)-most))
		}
	}
	if parts := slices.Sorted(maps.Keys(r.leftOut)); parts != nil {
		r.Note("the archive leaves out " + english.WordSeries(parts, "and"))
	}
	if lines != nil {
		r.Note("the archive has placeholders for these texts, each of which --keep TEXT would keep:" + strings.Join(lines, ""))
	}
	if stayed := slices.Sorted(maps.Keys(r.stayed)); stayed != nil {
		r.Warn(fmt.Sprintf("a name that was to be hidden stays where it is dqn's own word, in %s", english.WordSeries(stayed, "and")))
	}
}
