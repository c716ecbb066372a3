package archive

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report"
)

// kind is a kind of text that may be replaced. Its placeholders are the kind and a number, as in name-3.
type kind string

const (
	runName     kind = "name"     // a run's, a variant's or a sweep's
	environment kind = "gym:env"  // which stays a Gymnasium environment to a report
	runID       kind = "run"      // which holds the time at which the run began
	build       kind = "rev"      // a revision or a digest, which a search could find; a report reads seven characters of it
	folder      kind = "folder"   // one that holds runs
	word        kind = "word"     // the name of a user's own setting, component, field or layer
	withheld    kind = "withheld" // free text, which may be a secret
)

// placeholders gives each text of one kind a placeholder of its own, so that runs that were told apart still are.
type placeholders struct {
	kind   kind
	texts  []string          // those that are replaced, in the order of their numbers
	given  map[string]string // by the text that they replace
	where  map[string]string // the place in which each text was first met
	passed map[string]bool   // the texts that stay, though the user did not ask for that
}

func newPlaceholders(k kind) *placeholders {
	return &placeholders{kind: k, given: map[string]string{}, where: map[string]string{}, passed: map[string]bool{}}
}

// replace returns a text's placeholder.
func (p *placeholders) replace(text, where string) string {
	if p.given[text] == "" {
		text, where = strings.Clone(text), strings.Clone(where) // or the maps would hold on to whole lines of a log
		p.texts = append(p.texts, text)
		p.given[text], p.where[text] = fmt.Sprintf("%s-%d", p.kind, len(p.texts)), where
	}
	return p.given[text]
}

// compare is the order in which a report takes such texts.
func (p *placeholders) compare(a, b string) int {
	if p.kind == environment {
		return strings.Compare(a, b)
	}
	return report.CompareNames(a, b)
}

// renumber puts the placeholders so far in the order of their texts. A report's numbers depend on that order: it says
// which group is a comparison's baseline, and which game a bootstrap draws first. If a placeholder would then
// change places with a text that passed, those are replaced too.
func (p *placeholders) renumber() {
	p.number()
	if len(p.passed) == 0 {
		return
	}
	all := slices.AppendSeq(slices.Clone(p.texts), maps.Keys(p.passed))
	slices.SortFunc(all, p.compare)
	for i, text := range all {
		if !p.passed[text] {
			all[i] = p.given[text]
		}
	}
	if slices.IsSortedFunc(all, p.compare) {
		return
	}
	for text := range p.passed {
		p.replace(text, "")
	}
	p.number()
}

func (p *placeholders) number() {
	digits := 1
	if p.kind == environment { // whose order is that of the letters
		digits = len(fmt.Sprint(len(p.given)))
	}
	slices.SortFunc(p.texts, p.compare)
	for i, text := range p.texts {
		p.given[text] = fmt.Sprintf("%s-%0*d", p.kind, digits, i+1)
	}
}
