// Package figure draws a report's plots.
package figure

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/setting"
)

// Options are the choices that change only how figures look.
type Options struct {
	// Width is that of every figure, whose text keeps its size. At 0 each takes the room that suits it.
	Width vg.Length
	// Smooth is the number of points in the moving average of a curve.
	Smooth int
	// HideSeeds leaves out the thin line of each seed.
	HideSeeds bool
	// AxisRenames is for [RenameAxes].
	AxisRenames []string
}

// Figure is a grid of panels under a legend.
type Figure struct {
	Name           string // fit for a file
	Title, Caption string

	panels        []*panel
	width, height vg.Length // of a panel, if the figure has all the room it wants; bars decide their own height
	remark        string    // a last entry of the legend
	fixedWidth    vg.Length // of the whole figure, or 0
}

// group is a report's group with its look, which is the same in every figure.
type group struct {
	*report.Group
	label string
	look
}

// drawer makes the figures of one report.
type drawer struct {
	*report.Report
	options Options
	groups  []group
}

// All returns the figures for which the report has data. If they omit groups, it adds a warning to the report.
func All(r *report.Report, options Options) []*Figure {
	d := drawer{Report: r, options: options}
	for i, g := range shownGroups(r) {
		d.groups = append(d.groups, group{g, labelOf(g.Name, g.Note) + d.coverage(g.Games), lookOf(i)})
	}
	figures := slices.Concat([]*Figure{
		d.intervals(), d.improvement(), d.effects(), d.profiles(), d.aggregateCurve(), d.curves(), d.scores(),
		d.generalization(), d.levels(), d.levelShares(), d.resets(), d.plasticity(), d.layers(),
	}, d.levelMaps(), d.series())
	for _, f := range figures {
		f.fixedWidth = options.Width
		if len(d.groups) < len(r.Groups) && f.Name != "effects" {
			f.remark = fmt.Sprintf("only %d of the %d groups are shown", len(d.groups), len(r.Groups))
		}
	}
	return slices.DeleteFunc(figures, func(f *Figure) bool { return len(f.panels) == 0 })
}

// shownGroups returns as many groups as there are colours, in the report's order. Those that the user has asked
// for by name are kept first, and then those with the highest IQM.
func shownGroups(r *report.Report) []*report.Group {
	if len(r.Groups) <= len(palette) {
		return r.Groups
	}
	rank := func(g *report.Group) int {
		if g.Ordered || g.Published != nil || g.Name == r.Baseline {
			return 0
		}
		return 1
	}
	best := slices.SortedStableFunc(slices.Values(r.Groups), func(a, b *report.Group) int {
		return cmp.Or(rank(a)-rank(b), cmp.Compare(b.IQM.Value, a.IQM.Value))
	})[:len(palette)]
	r.Warnings = append(r.Warnings, fmt.Sprintf("the figures show only the %d groups of %d that --order names or that have the highest IQM", len(best), len(r.Groups)))
	return slices.DeleteFunc(slices.Clone(r.Groups), func(g *report.Group) bool { return !slices.Contains(best, g) })
}

// coverage returns a suffix such as " [3 of 16 games]" for a label whose result covers only some of the
// games. A figure is often shown without the report's warnings.
func (d drawer) coverage(games int) string {
	if all := len(d.AggregatedGames()); games < all && all > 1 && games > 0 {
		return fmt.Sprintf(" [%d of %d games]", games, all)
	}
	return ""
}

// labelOf returns a group's name, cut short if need be, and its note in full.
func labelOf(name, note string) string { return report.Noted(shorten(name, 90), note) }

// RenameAxes gives every axis with some label another. Each rename is LABEL:NAME.
func RenameAxes(figures []*Figure, renames []string) error {
	axes := map[string][]*string{} // by label
	for _, f := range figures {
		for _, p := range f.panels {
			axes[p.xLabel], axes[p.yLabel] = append(axes[p.xLabel], &p.xLabel), append(axes[p.yLabel], &p.yLabel)
		}
	}
	delete(axes, "")
	for _, rename := range renames {
		old, name, ok := report.CutRename(rename)
		if !ok {
			return setting.Errorf("--rename-axis %q must be LABEL:NAME", rename)
		}
		if axes[old] == nil {
			return setting.Errorf("--rename-axis: no axis has the label %q; the labels are %q", old, slices.Sorted(maps.Keys(axes)))
		}
		for _, label := range axes[old] {
			*label = name
		}
	}
	return nil
}

// byGame starts a figure with a panel for each game.
func (d drawer) byGame(name, title, caption string) *Figure {
	f := &Figure{Name: name, Title: title, Caption: caption, width: 215, height: 150}
	if len(d.GameNames()) <= 2 {
		f.width, f.height = 420, 260
	}
	return f
}

// add appends a panel, unless it is empty.
func (f *Figure) add(p *panel) {
	if p.filled {
		pad := (p.Y.Max - p.Y.Min) / 30 // or a line at an extreme would run along the axis
		p.Y.Min, p.Y.Max = p.Y.Min-pad, p.Y.Max+pad
		f.panels = append(f.panels, p)
	}
}

// Undrawable returns the characters of the figures' text that a format has no shape for, and draws as
// question marks. SVG has none, since it falls back on the reader's fonts.
func Undrawable(figures []*Figure, format string) string {
	var missing []rune
	for _, f := range figures {
		texts := slices.Clone(f.panels[0].rowLabels)
		for _, p := range f.panels {
			texts = append(texts, p.title, p.xLabel, p.yLabel)
		}
		for _, k := range f.legend() {
			texts = append(texts, k.label)
		}
		for _, r := range source.Plain(strings.Join(texts, " ")) {
			if format != SVG && !canDraw(r) && !slices.Contains(missing, r) {
				missing = append(missing, r)
			}
		}
	}
	return string(missing)
}
