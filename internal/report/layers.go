package report

import (
	"slices"
	"strings"

	"github.com/dqn/dqn/internal/report/source"
)

// LayerNames lists the layers that some runs have measured, in the network's order.
func LayerNames(runs []*Run) []string {
	var names []string
	for _, run := range runs {
		names = append(names, filter(run.Source.LayerNames, func(name string) bool { return !slices.Contains(names, name) })...)
	}
	return names
}

func (r *Report) resetLayerSection() *Section {
	s := &Section{
		Name: ResetLayersTable, Title: "Plasticity by layer: the last measurement before each reset, and the first after it", Keys: 4,
		Columns: []string{"game", "group", "step", "layer", "redrawn"},
	}
	fields := []string{"dormant_ratio", "weight_magnitude", "grad_norm"}
	for _, field := range fields {
		s.Columns = append(s.Columns, field+"_before", field+"_after")
	}
	r.eachReset((*Group).Wholes, func(g *Group, all []*Run, step int, runs []runRecovery) {
		for _, layer := range LayerNames(filter(all, isCounted)) {
			_, name, _ := strings.Cut(layer, "/")
			row := []any{all[0].Game, r.subjectOf(g, all), step, layer, slices.Contains(runs[0].Layers, name)}
			for _, field := range fields {
				row = append(row,
					meanOf(runs, func(x runRecovery) float64 { return x.run.Layers[layer][field].Between(x.Since, step).Last() }),
					meanOf(runs, func(x runRecovery) float64 { return x.run.Layers[layer][field].Between(step, x.Until).First() }))
			}
			s.add(row...)
		}
	})
	return s
}

func (r *Report) layerSection() *Section {
	s := &Section{
		Name: LayersTable, Title: "Plasticity by layer: means over runs, at the steps that they share", Keys: 4,
		Columns: append([]string{"game", "group", "layer", "step"}, source.LayerFields()...),
	}
	r.eachGroupGame((*Group).Wholes, func(g *Group, game string, runs []*Run) {
		who := r.subjectOf(g, runs)
		for _, layer := range LayerNames(runs) {
			measured := filter(runs, func(run *Run) bool { return run.Source.Layers[layer] != nil })
			// Every layer has weights, though not all have units that can be dormant.
			for _, step := range source.SharedSteps(collect(measured, func(run *Run) source.Series { return run.Source.Layers[layer]["weight_magnitude"] })) {
				s.add(append([]any{game, who, layer, step}, collect(source.LayerFields(), func(field string) any {
					return meanOf(measured, func(run *Run) float64 { return run.Source.Layers[layer][field].At(step) })
				})...)...)
			}
		}
	})
	return s
}
