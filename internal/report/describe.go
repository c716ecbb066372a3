package report

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/setting"
)

// describe returns the group's values of some settings, as KEY=VALUE words.
func (g *Group) describe(keys []string) string {
	var words []string
	for _, key := range keys {
		if value, ok := g.Settings[key]; ok {
			words = append(words, source.Plain(key)+"="+settingText(key, value))
		}
	}
	return strings.Join(words, " ")
}

// settingText returns a setting's value as it is typed, or in brief if it is stages or a mix. A long one, such as a list of
// levels, is cut and given a checksum, so that unequal values stay unequal.
func settingText(key string, value any) string {
	text, most, kept := source.Plain(setting.Text(value)), 40, 16
	if brief := courseText(key, value); brief != "" {
		text, most, kept = source.Plain(brief), 64, 53
	}
	if len(text) > most {
		return fmt.Sprintf("%.*s...%08x", kept, text, crc32.ChecksumIEEE([]byte(text)))
	}
	return text
}

// loggedGroups returns the groups that come from logs, and not from tables of scores.
func (r *Report) loggedGroups() []*Group {
	return filter(r.Groups, func(g *Group) bool { return g.Settings != nil })
}

// differingKeys returns the settings on which groups disagree, and those that agree wherever they
// are present but that some groups lack.
func differingKeys(groups []*Group) (unequal, partial []string) {
	values := map[string][]any{}
	for _, g := range groups {
		for key, value := range g.Settings {
			values[key] = append(values[key], value)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if slices.ContainsFunc(values[key], func(v any) bool { return !reflect.DeepEqual(v, values[key][0]) }) {
			unequal = append(unequal, key)
		} else if len(values[key]) < len(groups) {
			partial = append(partial, key)
		}
	}
	return unequal, partial
}

const (
	presetKey = "preset"
	// longestDescription is the most characters of settings that make a readable name.
	longestDescription = 80
)

// describeGroups returns the KEY=VALUE words that tell each logged group from the others. Agents differ in
// most of their settings, so a group is described by its agent, and by how it differs from that agent's others.
func (r *Report) describeGroups() map[*Group]string {
	return describeBy(r.loggedGroups(), "agent", (*Group).agent, describeOneAgent)
}

// describeBy sorts groups by their value of a key, and describes each among those with the same. The key comes
// first, if the groups differ in it.
func describeBy(groups []*Group, key string, value func(*Group) string, describe func([]*Group) map[*Group]string) map[*Group]string {
	values, described := distinct(collect(groups, value)), map[*Group]string{}
	for _, v := range values {
		for g, words := range describe(filter(groups, func(g *Group) bool { return value(g) == v })) {
			if len(values) > 1 && v != "" {
				words = strings.TrimSpace(key + "=" + v + " " + words)
			}
			described[g] = words
		}
	}
	return described
}

// describeOneAgent describes groups by all the settings in which they differ. If those are too many, as between two
// presets, it goes by the preset.
func describeOneAgent(groups []*Group) map[*Group]string {
	if isReadable(groups, namingKeys(groups)) || slices.Contains(collect(groups, (*Group).preset), "") {
		return describeBriefly(groups)
	}
	return describeBy(groups, presetKey, (*Group).preset, describeBriefly)
}

func isReadable(groups []*Group, keys []string) bool {
	return !slices.ContainsFunc(groups, func(g *Group) bool { return len(g.describe(keys)) > longestDescription })
}

// describeBriefly describes groups by the settings in which they differ. If those are too many, it takes only enough
// to tell them apart, and counts the rest.
func describeBriefly(groups []*Group) map[*Group]string {
	keys := namingKeys(groups)
	all := slices.Clone(keys)
	if !isReadable(groups, keys) {
		names := countNames(groups, all)
		for _, key := range slices.Backward(all) {
			fewer := filter(keys, func(other string) bool { return other != key })
			if key != branchedAt && key != weightsFrom && !isCourseKey(key) && countNames(groups, fewer) == names {
				keys = fewer
			}
		}
	}
	described := map[*Group]string{}
	for _, g := range groups {
		described[g] = g.describe(keys)
		if more := len(all) - len(keys); more > 0 {
			if i := slices.IndexFunc(keys, isCourseKey); i >= 0 && described[g] == "" {
				described[g] = keys[i] + "=" + unset
			}
			described[g] += fmt.Sprintf(" and %d more", more)
		}
	}
	return described
}

// countNames returns how many different descriptions some keys give the groups.
func countNames(groups []*Group, keys []string) int {
	return len(distinct(collect(groups, func(g *Group) string { return g.describe(keys) })))
}

// namingKeys returns the settings that name the groups. One that is only absent from some, as when
// its parent option is off, is used only if it tells more groups apart. So are the details of where runs
// came from, but that they came from others is always said, as are stages and mixes.
func namingKeys(groups []*Group) []string {
	keys, partial := differingKeys(groups)
	isDetail := func(key string) bool { return key == branchedFrom || key == weightsSettings }
	keys = append(slices.DeleteFunc(keys, isDetail), branchedAt, weightsFrom)
	keys = append(keys, filter(partial, isCourseKey)...)
	partial = append(slices.DeleteFunc(partial, isDetail), branchedFrom, weightsSettings)
	for _, key := range partial {
		if more := append(slices.Clone(keys), key); countNames(groups, more) > countNames(groups, keys) {
			keys = more
		}
	}
	return distinct(keys)
}

// textParts splits a name into numbers and the text between them.
var textParts = regexp.MustCompile(`\d+(?:\.\d+)?|\D+`)

// CompareNames orders names with their numbers by value: multi-step=3 comes before multi-step=10.
// A report lists its groups in this order, and of two that it compares, the first is the baseline.
func CompareNames(a, b string) int {
	aParts, bParts := textParts.FindAllString(a, -1), textParts.FindAllString(b, -1)
	return cmp.Or(slices.CompareFunc(aParts, bParts, comparePart), cmp.Compare(a, b))
}

// comparePart compares two numbers by value, and anything else as text.
func comparePart(a, b string) int {
	x, xErr := strconv.ParseFloat(a, 64)
	y, yErr := strconv.ParseFloat(b, 64)
	if xErr == nil && yErr == nil {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(a, b)
}
