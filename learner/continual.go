package learner

import (
	"cmp"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// Continual backprop (Dohare et al. 2024) keeps a running utility of each hidden unit,
//
//	U ← 0.99·U + 0.01·(mean |activation|)·(mean |outgoing weight|)
//
// and after every update replaces a few of the mature units whose U/(1 − 0.99^age) is lowest.

const utilityDecay = 0.99

// Units are continual backprop's records of one layer. The slices are by unit.
type Units struct {
	Utility    []float64 `json:"utility"`
	Activation []float64 `json:"activation"` // its running mean
	Age        []int     `json:"age"`        // in updates
	Owed       float64   `json:"owed"`       // the fraction of a replacement that is carried over
}

// unitBuffer holds what is measured of the recyclable layers' units in an update. Each of its rows has a place for
// every unit. There are two rows for each shard, of the mean activation and the mean |activation|, and a last one
// for the mean |outgoing weight|.
type unitBuffer struct {
	offsets map[int]int // of each layer, within a row
	width   int
	device  tensor.Tensor
	values  []float32
}

func (l *Learner) newUnitBuffer(w torch.Worker) *unitBuffer {
	b := &unitBuffer{offsets: map[int]int{}}
	for i, layer := range l.Network().Layers {
		if layer.Recyclable() {
			b.offsets[i] = b.width
			b.width += layer.Units
		}
	}
	shards := len(l.shards(0, 0))
	b.values = make([]float32, (2*shards+1)*b.width)
	b.device = w.Zeros(len(b.values))
	return b
}

// put stores the mean over the rows of x, whose units vary fastest.
func (b *unitBuffer) put(w torch.Worker, row, layer, units int, x tensor.Tensor) {
	w.Copy(w.Narrow(b.device, 0, row*b.width+b.offsets[layer], units), w.Reshape(w.Mean(w.Reshape(x, -1, units), 0), units))
}

// watchUnits returns a probe that measures the first activations of each layer in a shard's loss, or nil without
// continual backprop.
func (l *Learner) watchUnits(w torch.Worker, shard Shard) func(int, tensor.Tensor) {
	b, seen := l.remedies.units, map[int]bool{}
	if b == nil {
		return nil
	}
	return func(layer int, activations tensor.Tensor) {
		if _, recyclable := b.offsets[layer]; recyclable && !seen[layer] {
			seen[layer], activations = true, w.Detach(activations)
			b.put(w, 2*shard.number, layer, l.Network().Layers[layer].Units, activations)
			b.put(w, 2*shard.number+1, layer, l.Network().Layers[layer].Units, w.Abs(activations))
		}
	}
}

// readUnits measures the outgoing weights, and reads the whole buffer.
func (l *Learner) readUnits(w torch.Worker) {
	b, net := l.remedies.units, l.Network()
	for layer := range b.offsets {
		var outgoing []tensor.Tensor
		for _, reader := range net.Layers[layer].Readers {
			if r := net.Layers[reader]; r.Part == nn.Main || l.nets.Online.Injected || r.Part == nn.Auxiliary {
				outgoing = append(outgoing, w.Narrow(l.online, 0, net.Tensors[r.Weight].Offset, net.Tensors[r.Weight].Size))
			}
		}
		if outgoing != nil {
			b.put(w, len(b.values)/b.width-1, layer, net.Layers[layer].Units, w.Abs(w.Concat(outgoing, 0)))
		}
	}
	w.Read(b.device, b.values)
}

// replaceUnits is continual backprop's part of an update.
func (l *Learner) replaceUnits(variant int) error {
	if l.remedies.units == nil {
		return nil
	}
	if err := l.pool.Do(l.readUnits); err != nil {
		return err
	}
	l.records.Rounds++
	var worst []replacement
	for i, layer := range l.Network().Layers {
		trained := slices.DeleteFunc(l.shards(variant, 0), func(shard Shard) bool { return !l.trains(shard, layer) })
		if layer.Recyclable() && len(trained) > 0 {
			units := l.ageUnits(i, trained)
			worst = append(worst, units.retire(i, l.config.Remedies)...)
			l.records.Units[layer.Name] = units
		}
	}
	if worst == nil {
		return nil
	}
	l.records.Replaced += len(worst)
	state, err := l.State()
	if err != nil {
		return err
	}
	l.replace(state, worst)
	return l.Restore(state)
}

// ageUnits returns a layer's records, with what the given shards measured added to them.
func (l *Learner) ageUnits(layer int, shards []Shard) Units {
	b, n := l.remedies.units, l.Network().Layers[layer].Units
	units, known := l.records.Units[l.Network().Layers[layer].Name]
	if !known {
		units = Units{Utility: make([]float64, n), Activation: make([]float64, n), Age: make([]int, n)}
	}
	for unit := range n {
		at := func(row int) float64 { return float64(b.values[row*b.width+b.offsets[layer]+unit]) }
		var activation, magnitude, samples float64
		for _, s := range shards {
			activation, magnitude, samples = activation+float64(s.n)*at(2*s.number), magnitude+float64(s.n)*at(2*s.number+1), samples+float64(s.n)
		}
		units.Age[unit]++
		units.Activation[unit] += (1 - utilityDecay) * (activation/samples - units.Activation[unit])
		units.Utility[unit] += (1 - utilityDecay) * (magnitude/samples*at(len(b.values)/b.width-1) - units.Utility[unit])
	}
	return units
}

// replacement is a unit that is to be replaced, with its mean activation.
type replacement struct {
	layer, unit int
	activation  float64
}

// retire chooses the units that are due, and clears their records.
func (u *Units) retire(layer int, r Remedies) (chosen []replacement) {
	var mature []int
	for unit, age := range u.Age {
		if age > r.Maturity {
			mature = append(mature, unit)
		}
	}
	u.Owed += r.ReplacementRate * float64(len(mature))
	due := min(int(u.Owed), len(mature))
	if due == 0 {
		return nil
	}
	u.Owed -= float64(due)
	unbiased := func(means []float64, unit int) float64 {
		return means[unit] / (1 - math.Pow(utilityDecay, float64(u.Age[unit])))
	}
	slices.SortStableFunc(mature, func(a, b int) int { return cmp.Compare(unbiased(u.Utility, a), unbiased(u.Utility, b)) })
	for _, unit := range mature[:due] {
		chosen = append(chosen, replacement{layer, unit, unbiased(u.Activation, unit)})
		u.Utility[unit], u.Activation[unit], u.Age[unit] = 0, 0, 0
	}
	return chosen
}

// replace gives units new incoming weights. What each gave its readers on average moves into their biases, and its
// outgoing weights become zero. The layers are in order, so a unit is redrawn after the earlier layers' have gone.
func (l *Learner) replace(state State, units []replacement) {
	net, rng := l.Network(), l.config.Rand("continual backprop", l.records.Rounds)
	for _, r := range units {
		net.DrawUnit(r.layer, r.unit, rng, state.Online)
		for i := range net.Incoming(r.layer, r.unit) {
			state.Means[i], state.Squares[i] = 0, 0
		}
		for _, index := range net.Layers[r.layer].Readers {
			reader := net.Layers[index]
			weights, biases := net.Tensors[reader.Weight].Of(state.Online), net.Tensors[reader.Bias].Of(state.Online)
			for i := r.unit; i < len(weights); i += net.Layers[r.layer].Units {
				biases[i/(len(weights)/reader.Units)] += float32(r.activation) * weights[i]
			}
		}
		for i := range net.Outgoing(r.layer, r.unit) {
			state.Online[i], state.Means[i], state.Squares[i] = 0, 0, 0
		}
	}
}
