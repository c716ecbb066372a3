package agent_test

import (
	"math"
	"strings"
	"testing"

	"github.com/dqn/dqn/internal/agent"
	"github.com/dqn/dqn/internal/network"
)

func TestDormantAndDeadUnitsByHand(t *testing.T) {
	net := tinyNet(false, 1)
	net.Layers[0].Units = 4
	measure := func(activations ...float32) [2]float64 {
		a := must(agent.MeasureActivity(probed{activations: map[int][]float32{0: activations}}, net, nil))
		return [2]float64{a.DormantRatio(), a.DeadFraction()}
	}
	for want, got := range map[[2]float64][2]float64{
		{0.5, 0.5}: measure(0, 0.1, 1, 2, 0, 0.1, 3, 0, 0, 0.1, 2, 4),
		{0, 0.25}:  measure(5, 1, 1, 2, 5, 2, 3, 3), // a constant unit is dead, but not dormant
		{1, 1}:     measure(0, 0, 0, 0),
	} {
		if got != want {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestRanksByHand(t *testing.T) {
	net := tinyNet(false, 1)
	layer := net.Layers[net.FeatureLayer()]
	weights, features := make([]float32, net.Size), make([]float32, layer.Units*layer.Units)
	matrix := net.Tensors[layer.Weight].Of(weights)
	// Each pair of entries is a row with that singular value, at right angles to the other rows.
	for i, value := range []float32{10, 3, 1, 0.2, 0.05} {
		row := i * len(matrix) / layer.Units
		matrix[row+2*i], matrix[row+2*i+1] = 0.6*value, -0.8*value
		features[i*layer.Units+9-i] = value
	}
	activity := must(agent.MeasureActivity(probed{activations: map[int][]float32{net.FeatureLayer(): features}}, net, nil))
	if w, f := agent.WeightRank(net, weights), activity.FeatureRank(); w != 4 || f != 4 {
		t.Errorf("the ranks are %v and %v, want 4", w, f)
	}
	if got := agent.WeightMagnitude([]float32{1, -3, 0, 2}); got != 1.5 {
		t.Errorf("the magnitude is %v", got)
	}
}

// scripted is a learner whose update has the given gradient norms, and moves all but its first tensor.
type scripted struct {
	agent.Learner
	net   *network.Network
	norms map[int]float32
	moves float32
}

func (s *scripted) State() (agent.State, error) {
	state := worn(s.net)
	for _, tensor := range s.net.Tensors[1:] {
		state.Online[tensor.Offset] += s.moves
	}
	return state, nil
}

func (s *scripted) Update(agent.Batch) (agent.Update, error) {
	s.moves++
	var u agent.Update
	for i := range s.net.Tensors {
		u.TensorNorms = append(u.TensorNorms, 1+s.norms[i])
	}
	return u, nil
}

func TestCheckNamesTheTensor(t *testing.T) {
	net, warnings := tinyNet(false, 1), ""
	learner := &scripted{net: net, norms: map[int]float32{3: -1}}
	checked := agent.Checked(learner, net, func(w string) { warnings += w + "\n" })
	must(checked.Update(agent.Batch{}))
	must(checked.Update(agent.Batch{}))
	if want := "--check: trunk.conv1.weight did not move in an update\n--check: the gradient of trunk.conv2.bias is zero\n"; warnings != want {
		t.Errorf("got %q", warnings)
	}
	for _, norm := range []float64{math.NaN(), math.Inf(1), 2e5} {
		learner.norms[6] = float32(norm)
		if _, err := checked.Update(agent.Batch{}); err == nil || !strings.Contains(err.Error(), "head.hidden.weight") {
			t.Errorf("a norm of %v gave %v", norm, err)
		}
	}
}
