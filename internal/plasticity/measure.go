// Package plasticity measures a network's ability to go on learning, and restores it by resets. It works
// for any agent. Start reading at intervene.go; reset.go and measure.go are the arithmetic.
package plasticity

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
)

const (
	deadRange = 0.01 // between a unit's extremes, less than
	rankShare = 0.99 // of the sum of singular values
)

// Activity is what the hidden units did on a batch. A convolution's channel is one unit.
type Activity struct {
	net       *nn.Network
	threshold float64           // a dormant unit has at most this share of its layer's mean activity
	units     [][]unitActivity  // by layer; none for an output layer
	features  map[int][]float32 // each feature layer's activations, one row an observation
}

type unitActivity struct {
	magnitude float64 // Σ |activation|
	low, high float32
}

// MeasureActivity runs the online network on a batch of observations.
func MeasureActivity(model learner.Model, observations [][]byte, dormantThreshold float64) (*Activity, error) {
	net := model.Network()
	a := &Activity{net: net, threshold: dormantThreshold, units: make([][]unitActivity, len(net.Layers)), features: map[int][]float32{}}
	return a, model.Activations(observations, a.add)
}

func (a *Activity) add(layer int, activations []float32) {
	if a.units[layer] == nil {
		for _, x := range activations[:a.net.Layers[layer].Units] {
			a.units[layer] = append(a.units[layer], unitActivity{0, x, x})
		}
	}
	units := a.units[layer]
	for row := activations; len(row) > 0; row = row[len(units):] {
		for i, x := range row[:len(units)] {
			u := &units[i]
			u.magnitude += math.Abs(float64(x))
			if x < u.low { // rarely, and so this is faster than min and max
				u.low = x
			} else if x > u.high {
				u.high = x
			}
		}
	}
	if slices.ContainsFunc(a.net.FeatureLayers(), func(l int) bool { return l == layer || slices.Contains(a.net.Layers[l].Twins, layer) }) {
		a.features[layer] = append(a.features[layer], activations...)
	}
}

// dormant returns the units whose mean |activation| is at most the threshold's share of their layer's
// (Sokar et al. 2023). In a silent layer, that is all of them.
func (a *Activity) dormant(layer int) []int {
	mean := 0.0
	for _, u := range a.units[layer] {
		mean += u.magnitude / float64(len(a.units[layer]))
	}
	var dormant []int
	for i, u := range a.units[layer] {
		if u.magnitude <= a.threshold*mean {
			dormant = append(dormant, i)
		}
	}
	return dormant
}

// DormantRatio returns the share of all hidden units that are dormant.
func (a *Activity) DormantRatio() float64 {
	dormant, all := 0, 0
	for layer, units := range a.units {
		dormant, all = dormant+len(a.dormant(layer)), all+len(units)
	}
	return stats.Ratio(float64(dormant), float64(all))
}

// DeadFraction returns the share of all hidden units whose activation varies by less than 0.01.
func (a *Activity) DeadFraction() float64 {
	var dead, all float64
	for _, units := range a.units {
		for _, u := range units {
			all++
			if u.high-u.low < deadRange {
				dead++
			}
		}
	}
	return stats.Ratio(dead, all)
}

// Measures describe one network. Those of its activity are NaN if that was not measured.
type Measures struct {
	DormantRatio, DeadFraction float64
	WeightMagnitude            float64 // the mean |θ| of all its parameters
	FeatureRank, WeightRank    float64 // the effective ranks of its last hidden layer's activations and weights
}

// Measure describes each network that net consists of: an actor and then its separate critics, or else only
// one. Auxiliary layers and unused heads count to none. The activity may be nil.
func Measure(net *nn.Network, weights []float32, activity *Activity) (all []Measures) {
	for _, features := range net.FeatureLayers() {
		if twins := net.Layers[features].Twins; twins != nil && net.IsInjected(weights) {
			features = twins[0] // which learns in its place
		}
		last := net.Layers[features]
		within := func(layer nn.Layer) bool {
			return inUse(net, weights, layer) && layer.Part != nn.Auxiliary && (last.Role == nn.Both || layer.Role == last.Role)
		}
		matrix := net.Tensors[last.Weight]
		m := Measures{DormantRatio: math.NaN(), DeadFraction: math.NaN(), FeatureRank: math.NaN()}
		m.WeightRank = effectiveRank(matrix.Of(weights), matrix.Size/last.Units)
		m.WeightMagnitude = net.MeanMagnitude(weights, func(layer nn.Layer) []int {
			if !within(layer) {
				return nil
			}
			return layer.Parameters
		})
		if activity != nil {
			own := activity.only(within)
			m.DormantRatio, m.DeadFraction = own.DormantRatio(), own.DeadFraction()
			m.FeatureRank = effectiveRank(activity.features[features], last.Units)
		}
		all = append(all, m)
	}
	return all
}

// inUse reports whether a layer is one of its own: no frozen copy, and no head that still awaits its injection.
func inUse(net *nn.Network, weights []float32, layer nn.Layer) bool {
	return layer.Part != nn.InjectedCopy && (layer.Part != nn.Injected || net.IsInjected(weights))
}

// layerMeasures describe one layer. Those of its activity are NaN if that was not measured, as in an output layer.
type layerMeasures struct {
	Layer                      nn.Layer
	DormantRatio, DeadFraction float64
	WeightMagnitude            float64
	Distance                   float64 // Euclidean, of its parameters from those at the start
}

// measureLayers describes each layer that is in use. The activity may be nil.
func measureLayers(net *nn.Network, weights, start []float32, activity *Activity) (all []layerMeasures) {
	for _, layer := range net.Layers {
		if !inUse(net, weights, layer) {
			continue
		}
		m := layerMeasures{Layer: layer, DormantRatio: math.NaN(), DeadFraction: math.NaN()}
		if activity != nil {
			own := activity.only(func(other nn.Layer) bool { return other.Name == layer.Name })
			m.DormantRatio, m.DeadFraction = own.DormantRatio(), own.DeadFraction()
		}
		var magnitude, squares, count float64
		for _, t := range layer.Parameters {
			now, first := net.Tensors[t].Of(weights), net.Tensors[t].Of(start)
			for i, w := range now {
				moved := float64(w - first[i])
				magnitude += math.Abs(float64(w))
				squares += moved * moved
			}
			count += float64(len(now))
		}
		m.WeightMagnitude, m.Distance = stats.Ratio(magnitude, count), math.Sqrt(squares)
		all = append(all, m)
	}
	return all
}

// only returns the activity of some layers.
func (a *Activity) only(within func(nn.Layer) bool) *Activity {
	own := &Activity{net: a.net, threshold: a.threshold, units: slices.Clone(a.units)}
	for i, layer := range a.net.Layers {
		if !within(layer) {
			own.units[i] = nil
		}
	}
	return own
}

// effectiveRank returns the fewest singular values that reach 99% of their sum (Kumar et al. 2021).
func effectiveRank(matrix []float32, cols int) float64 {
	data := make([]float64, len(matrix))
	for i, x := range matrix {
		data[i] = float64(x)
	}
	var svd mat.SVD
	if !svd.Factorize(mat.NewDense(len(data)/cols, cols, data), mat.SVDNone) {
		return math.NaN()
	}
	values := svd.Values(nil)
	rank, wanted := 0, rankShare*floats.Sum(values)
	for reached := 0.0; reached < wanted; rank++ {
		reached += values[rank]
	}
	return float64(rank)
}

// ProbeSize returns how many observations to measure activity on. With fewer than the feature layer
// has units, the batch would limit the rank.
func ProbeSize(net *nn.Network) int { return net.Layers[net.FeatureLayer()].Units }
