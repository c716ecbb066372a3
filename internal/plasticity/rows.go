package plasticity

import "github.com/dqn/dqn/logging"

// Rows measures the agent. It returns the log's plasticity row, and a row for each layer.
func (s Subject) Rows() (*logging.Plasticity, []logging.Row, error) {
	activity, err := s.activity()
	if err != nil {
		return nil, nil, err
	}
	measures, num := Measure(s.Agent.Model().Network(), s.State.Online, activity), logging.Num
	m := measures[0]
	row := &logging.Plasticity{
		DormantRatio: num(m.DormantRatio), DeadFraction: num(m.DeadFraction), WeightMagnitude: num(m.WeightMagnitude),
		FeatureRank: num(m.FeatureRank), WeightRank: num(m.WeightRank),
	}
	if len(measures) > 1 {
		m = measures[1]
		row.CriticDormantRatio, row.CriticDeadFraction, row.CriticWeightMagnitude = num(m.DormantRatio), num(m.DeadFraction), num(m.WeightMagnitude)
		row.CriticFeatureRank, row.CriticWeightRank = num(m.FeatureRank), num(m.WeightRank)
	}
	if len(measures) > 2 {
		m = measures[2]
		row.Critic2DormantRatio, row.Critic2DeadFraction, row.Critic2WeightMagnitude = num(m.DormantRatio), num(m.DeadFraction), num(m.WeightMagnitude)
		row.Critic2FeatureRank, row.Critic2WeightRank = num(m.FeatureRank), num(m.WeightRank)
	}
	return row, s.layerRows(activity), nil
}

func (s Subject) layerRows(activity *Activity) (rows []logging.Row) {
	net, weights := s.Agent.Model().Network(), s.State.Online
	for _, m := range measureLayers(net, weights, s.Start, activity) {
		row := &logging.Layer{
			Net: net.NetOf(m.Layer), Layer: m.Layer.Name, DormantRatio: logging.Num(m.DormantRatio), DeadFraction: logging.Num(m.DeadFraction),
			WeightMagnitude: logging.Num(m.WeightMagnitude), Distance: logging.Num(m.Distance),
		}
		if norm, known := s.State.Records.GradientNorms[m.Layer.Name]; known && !m.Layer.Frozen(net.IsInjected(weights)) {
			row.GradNorm = logging.Num(norm)
		}
		rows = append(rows, row)
	}
	return rows
}
