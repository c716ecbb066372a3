package learner

import (
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/setting"
	"github.com/dqn/dqn/tensor"
)

// Remedies are the ways of keeping a network plastic that act in every update. Each is off at 0.
type Remedies struct {
	// WeightDecay is AdamW's c (Loshchilov and Hutter 2019): before each step, the weights are multiplied by
	// 1 − rate·c. Biases and LayerNorm's parameters are spared.
	WeightDecay float64
	// L2Init adds c·‖θ − θ₀‖² to the loss, where θ₀ is the run's first parameters (Kumar et al. 2023).
	L2Init float64
	// ReplacementRate is continual backprop's (Dohare et al. 2024): the share of a layer's mature units that
	// each update replaces. A unit is mature once it is more than Maturity updates old.
	ReplacementRate float64
	Maturity        int
}

// Declare declares the remedies as settings.
func (r *Remedies) Declare(set *setting.Set) {
	set.Float(&r.WeightDecay, "weight-decay", "0", setting.NonNegative, "c: each update multiplies the weights by 1 − rate·c, as AdamW does")
	set.Float(&r.L2Init, "l2-init", "0", setting.NonNegative, "the weight of the squared distance from the first parameters, in the loss")
	set.Float(&r.ReplacementRate, "continual-backprop", "0", setting.ZeroToBelowOne,
		"the share of each layer's mature units that an update replaces, the least useful first; try 1e-4")
	set.Int(&r.Maturity, "continual-backprop-maturity", "20", 0, setting.MaxCount, "the updates for which a new unit is safe").
		When(func() bool { return r.ReplacementRate > 0 }, "without --continual-backprop")
}

// remedyBuffers are nil unless their remedy is on.
type remedyBuffers struct {
	start tensor.Tensor // θ₀
	units *unitBuffer
}

func (l *Learner) allocateRemedies(w torch.Worker) {
	if l.config.Remedies.L2Init > 0 {
		l.remedies.start = w.Zeros(l.Network().Size)
	}
	if l.config.Remedies.ReplacementRate > 0 {
		l.remedies.units = l.newUnitBuffer(w)
	}
}

// regularize adds L2-init's part to the gradient, and then decays the weights.
func (l *Learner) regularize(w torch.Worker, variant int) {
	r, net := l.config.Remedies, l.Network()
	for _, layer := range net.Layers {
		if r.L2Init == 0 && r.WeightDecay == 0 || !l.learns(layer, variant) {
			continue
		}
		part := func(flat tensor.Tensor, t int) tensor.Tensor {
			return w.Narrow(flat, 0, net.Tensors[t].Offset, net.Tensors[t].Size)
		}
		if r.L2Init > 0 && layer.Weights() != nil {
			for _, t := range layer.Parameters {
				w.AddInPlace(part(l.gradient, t), w.MulScalar(w.Sub(part(l.online, t), part(l.remedies.start, t)), 2*r.L2Init))
			}
		}
		if r.WeightDecay > 0 {
			for _, t := range layer.Weights() {
				w.AddInPlace(part(l.online, t), w.Mul(part(l.online, t), w.MulScalar(l.optimizer.rates[t], -r.WeightDecay)))
			}
		}
	}
}
