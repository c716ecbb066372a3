package archive

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/learner"
)

// section is a part of a stored file, which says what its keys mean.
type section int

const (
	inFields    section = iota // of a manifest, a summary or a row
	inSettings                 // keyed by flag
	inArguments                // of an environment
)

// place is where a value stands. The items of a list have the list's place.
type place struct {
	section section
	key     string
}

// A config row lists its tasks, a stage their names, and a summary has their scores by name.
var allTasks, oneTask = place{inFields, "tasks"}, place{inFields, "task"}

// inside returns the place of a member of the object that stands here.
func (p place) inside(key string) place {
	if p.section == inFields && (p.key == "config" || p.key == "settings") {
		return place{inSettings, key}
	}
	if p.section == inSettings && slices.Contains(argumentSettings, p.key) {
		return place{inArguments, key}
	}
	if p == oneTask && key == "name" {
		return oneTask
	}
	return place{p.section, key}
}

// appendJSON appends a valid value to dst, with every key and string in it redacted. Numbers keep their spelling.
func (r *redactor) appendJSON(dst []byte, at place, value gjson.Result) []byte {
	switch {
	case r.KeepSecrets:
		return append(dst, value.Raw...)
	case at == place{inFields, "command"}:
		r.leftOut["command lines"] = true
		return append(dst, "null"...)
	case at == place{inFields, "log"} && value.IsObject(): // a log's length and checksum could confirm a guess at what was replaced
		return append(dst, `{"bytes":0,"crc32":0}`...)
	case at.section == inArguments && mayBeCredential(at.key, value):
		if text := r.secret(value.Raw, at.key); text != value.Raw {
			return appendString(dst, value, text)
		}
	case value.IsObject():
		return r.appendObject(dst, at, value)
	case value.IsArray():
		if at == allTasks {
			at = oneTask
		}
		dst = append(dst, '[')
		for i, item := range value.Array() {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = r.appendJSON(dst, at, item)
		}
		return append(dst, ']')
	case value.Type == gjson.String:
		return appendString(dst, value, r.text(at, value.Str))
	}
	return append(dst, value.Raw...)
}

// mayBeCredential reports whether an argument that is no text is withheld all the same, and whole.
func mayBeCredential(name string, value gjson.Result) bool {
	if value.Type == gjson.Number && longNumber.MatchString(value.Raw) {
		return true
	}
	return (value.Type == gjson.Number || value.Type == gjson.JSON) && credential.MatchString(name)
}

func (r *redactor) appendObject(dst []byte, at place, object gjson.Result) []byte {
	dst = append(dst, '{')
	empty := len(dst)
	for key, value := range object.ForEach {
		if len(dst) > empty {
			dst = append(dst, ',')
		}
		redactKey := r.key
		if at == allTasks {
			redactKey = r.task
		}
		dst = append(appendString(dst, key, redactKey(key.Str)), ':')
		dst = r.appendJSON(dst, at.inside(key.Str), value)
	}
	return append(dst, '}')
}

// appendString appends a text as a string, in the spelling of the original if it is that.
func appendString(dst []byte, original gjson.Result, text string) []byte {
	// The parser ends a string at a bad escape, so one with escapes may hold more than was looked at.
	if original.Type == gjson.String && text == original.Str && !strings.Contains(original.Raw, `\`) {
		return append(dst, original.Raw...)
	}
	quoted, _ := json.Marshal(text) // any string has a JSON form
	return append(dst, quoted...)
}

// placedText is a string with its field's name.
type placedText struct{ key, text string }

// text returns what becomes of a string in some place.
func (r *redactor) text(at place, text string) string {
	switch at.section {
	case inSettings:
		return r.settingText(at.key, text)
	case inArguments:
		if at.key == "__python__" && onlyNumbers.MatchString(text) && !longNumber.MatchString(text) { // how JSON holds a tuple
			return text
		}
		return r.secret(text, at.key)
	}
	return remember(r.fields, placedText{at.key, text}, func() string { return r.field(at, text) })
}

// key returns what becomes of an object's key.
func (r *redactor) key(text string) string {
	return remember(r.keys, text, func() string { return r.word(text, "a key") })
}

// remember returns what a text became before, or else redacts it. A log has the same few keys and fields on every line.
func remember[K comparable](known map[K]string, text K, redact func() string) string {
	const most = 10_000
	redacted, ok := known[text]
	if !ok {
		redacted = redact()
		if len(known) < most {
			known[text] = redacted
		}
	}
	return redacted
}

// field returns what becomes of a string outside the settings.
func (r *redactor) field(at place, text string) string {
	switch at.key {
	case "name", "env":
		return r.settingText(at.key, text)
	case "task":
		return r.task(text)
	case "id", "run":
		return r.label(runID, text, at.key, false)
	case "revision", "code", "dqn":
		return r.label(build, text, at.key, false)
	case "go", "runtime", "python", "device", "instruction_set":
		return r.label(word, text, at.key, platformText.MatchString(text))
	case "type", "split", "trigger", "phase", "hook", "net", "layer", "layers", "arm":
		return r.word(text, at.key)
	case "repetition":
		return r.decide(withheld, text, at.key, repetition.MatchString(text))
	case "started", "time":
		if _, err := time.Parse(time.RFC3339, text); err == nil && !r.Anonymous {
			return text
		}
		return fileTime.Format(time.RFC3339)
	case "error":
		if strings.Contains(text, learner.ErrDiverged.Error()) {
			return learner.ErrDiverged.Error()
		}
	}
	return r.secret(text, at.key)
}
