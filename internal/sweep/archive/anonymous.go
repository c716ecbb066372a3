package archive

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/user"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/dqn/dqn/internal/rundir"
)

// LocalNames returns the names of this process's user and of its host.
func LocalNames() []string {
	host, _ := os.Hostname() // an unknown name cannot leak
	short, _, _ := strings.Cut(host, ".")
	names := []string{host, short, os.Getenv("USER"), os.Getenv("LOGNAME"), os.Getenv("SUDO_USER")}
	if me, err := user.Current(); err == nil {
		names = append(names, me.Username, me.Name)
	}
	return names
}

var homeFolder = regexp.MustCompile(`/(?:home\d*|[Uu]sers)/([\w.-]+)`)

// homeOwners returns the users whose home folders a text names. The runs may be a colleague's, or from a
// cluster where the user has another name.
func homeOwners(text []byte) (names []string) {
	for _, match := range homeFolder.FindAllSubmatch(text, -1) {
		names = append(names, string(match[1]))
	}
	return names
}

// withoutWhereabouts returns a manifest without what only says where it was made: the command line, the run's
// folder, the path of Python, the text of an error, and the time zone.
func withoutWhereabouts(m rundir.Manifest) rundir.Manifest {
	m.Command, m.Error, m.Started = nil, "", m.Started.UTC()
	for _, name := range []string{"out", "python"} {
		if _, stored := m.Config[name]; stored {
			m.Config[name] = ""
		}
	}
	for i := range m.Resumes {
		m.Resumes[i].Time = m.Resumes[i].Time.UTC()
	}
	return m
}

// scrubber takes names and paths out of text. Different ones get different stand-ins, so that runs that were
// told apart still are. A nil scrubber changes nothing.
type scrubber struct {
	hidden   []string // in lower case, the longest first
	pattern  *regexp.Regexp
	standIns map[string]string
	counts   map[string]int // of the stand-ins of each kind
	warn     func(string)
	warned   map[string]bool
}

func newScrubber(hidden []string, warn func(string)) *scrubber {
	s := &scrubber{standIns: map[string]string{}, counts: map[string]int{}, warn: warn, warned: map[string]bool{}}
	for _, word := range hidden {
		word = strings.ToLower(strings.TrimSpace(word))
		if word != "" && !slices.Contains(s.hidden, word) {
			s.hidden = append(s.hidden, word)
		}
	}
	slices.SortStableFunc(s.hidden, func(a, b string) int { return len(b) - len(a) })
	alternatives := []string{`$^.`} // which matches nothing, in case no word is hidden
	for _, word := range s.hidden {
		// A folder's name has an underscore where a run's name has a space.
		alternatives = append(alternatives, strings.ReplaceAll(regexp.QuoteMeta(word), " ", "[ _-]"))
	}
	s.pattern = regexp.MustCompile("(?i)" + strings.Join(alternatives, "|"))
	return s
}

func (s *scrubber) standIn(kind, text string) string {
	if s.standIns[kind+text] == "" {
		s.counts[kind]++
		s.standIns[kind+text] = fmt.Sprintf("%s-%d", kind, s.counts[kind])
	}
	return s.standIns[kind+text]
}

// shortWord is the length up to which a hidden word counts only between non-letters: ann is not in planned.
const shortWord = 4

// words replaces the hidden words in a text, in any case.
func (s *scrubber) words(text string) string {
	if s == nil {
		return text
	}
	for _, span := range slices.Backward(s.pattern.FindAllStringIndex(text, -1)) {
		before, word, after := text[:span[0]], text[span[0]:span[1]], text[span[1]:]
		previous, _ := utf8.DecodeLastRuneInString(before)
		next, _ := utf8.DecodeRuneInString(after)
		if len(word) > shortWord || !unicode.IsLower(next) && (!unicode.IsLetter(previous) || unicode.IsUpper(rune(word[0]))) {
			text = before + s.standIn("anon", word) + after
		}
	}
	return text
}

var (
	// A path begins a word, which ALE/Pong-v5 and 1/3 do not. The // of a URL counts as one.
	absolutePath = regexp.MustCompile(`(^|[\s=:,"'(\[])((?:~[\w.-]*)?/[^\s,"')\]]+)`)
	mailAddress  = regexp.MustCompile(`[\w.+-]+@[A-Za-z][\w.-]*`)
)

// text replaces a value's paths, addresses and hidden words. The name of a file stays, to say what it was.
func (s *scrubber) text(text string) string {
	relative := func(absolute string) string {
		if strings.HasPrefix(absolute, "//") || path.Ext(absolute) == "" {
			return s.standIn("folder", absolute)
		}
		return s.standIn("folder", path.Dir(absolute)) + "/" + path.Base(absolute)
	}
	switch {
	case strings.HasPrefix(text, "{") && json.Valid([]byte(text)): // as --gym-args is
		return string(s.literals([]byte(text), func(_, value string) string { return s.text(value) }))
	case strings.HasPrefix(text, "/"): // all of it, with any spaces
		text = relative(text)
	default:
		text = absolutePath.ReplaceAllStringFunc(text, func(match string) string {
			parts := absolutePath.FindStringSubmatch(match)
			return parts[1] + relative(parts[2])
		})
	}
	return s.words(mailAddress.ReplaceAllStringFunc(text, func(address string) string { return s.standIn("anon", address) }))
}

// ownWord matches the values that a program defines, such as test, maze and positive-value-loss.
var ownWord = regexp.MustCompile(`^[a-z0-9-]*$`)

// value scrubs the value of a key. A word of the program's own stays, since no report or run would work with
// another. If it is hidden too, as for a user called test, that draws a warning.
func (s *scrubber) value(key, value string) string {
	scrubbed := s.text(value)
	switch {
	case scrubbed == value || key == "name":
	case ownWord.MatchString(value):
		s.warnOnce(fmt.Sprintf("%q holds a name that was to be hidden, but stays, since it is the value of %s", value, key))
		return value
	default:
		s.warnOnce(fmt.Sprintf("%s is changed to hide a name or a path, so a reader may need to give it anew to repeat a run", key))
	}
	return scrubbed
}

func (s *scrubber) warnOnce(message string) {
	if !s.warned[message] {
		s.warned[message] = true
		s.warn(message)
	}
}

// pathInFolder matches what an absolute path among a grid's values becomes in the name of a run's folder.
var pathInFolder = regexp.MustCompile(`=_[^=/]*(_[a-z][a-z0-9-]*=)`)

// folder scrubs the path of a run within the archive. The hash at its end keeps it apart from the others.
func (s *scrubber) folder(name string) string {
	for pathInFolder.MatchString(name) {
		name = pathInFolder.ReplaceAllString(name, "=path$1")
	}
	return s.words(name)
}

// jsonLiteral matches a string of JSON, with the colon after it if it is a key.
var jsonLiteral = regexp.MustCompile(`("(?:[^"\\\n]|\\.)*")(\s*:)?`)

// literals rewrites the string values of some JSON, and leaves every other byte as it is.
func (s *scrubber) literals(data []byte, rewrite func(key, value string) string) []byte {
	key := ""
	return jsonLiteral.ReplaceAllFunc(data, func(match []byte) []byte {
		var text string
		if json.Unmarshal(bytes.TrimSuffix(match, []byte(":")), &text) != nil {
			return match
		}
		if match[len(match)-1] == ':' {
			key = text
			if s.words(key) != key {
				s.warnOnce(fmt.Sprintf("%q holds a name that was to be hidden, but stays, since it names a field or a setting", key))
			}
			return match
		}
		if scrubbed := rewrite(key, text); scrubbed != text {
			match, _ = json.Marshal(scrubbed) // any string has a JSON form
		}
		return match
	})
}

// json scrubs a log or another file of JSON.
func (s *scrubber) json(data []byte) []byte {
	if s == nil {
		return data
	}
	scrubbed := make([]byte, 0, len(data))
	for line := range bytes.Lines(data) {
		if s.isSuspect(line) {
			line = s.literals(line, s.value)
		}
		scrubbed = append(scrubbed, line...)
	}
	return scrubbed
}

// isSuspect is a quick test that most of a log's rows fail, and that any with something to hide passes.
func (s *scrubber) isSuspect(line []byte) bool {
	lower := bytes.ToLower(line)
	return bytes.ContainsAny(line, `/@\`) || slices.ContainsFunc(s.hidden, func(word string) bool {
		first, _, _ := strings.Cut(word, " ")
		return bytes.Contains(lower, []byte(first))
	})
}
