package learner

import (
	"math"
	"slices"

	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// Group is some layers that take their steps together, in the updates of one variant of the loss. Every layer
// must be in one group.
type Group struct {
	Holds      func(nn.Layer) bool
	Variant    int
	RateFactor float64 // multiplies the optimiser's rate
}

// groupOf returns the index of a layer's group, which is 0 without groups.
func (l *Learner) groupOf(layer nn.Layer) int {
	return max(slices.IndexFunc(l.config.Groups, func(g Group) bool { return g.Holds(layer) }), 0)
}

// steps reports whether a group takes a step in the updates of a variant.
func (l *Learner) steps(group, variant int) bool {
	return l.config.Groups == nil || l.config.Groups[group].Variant == variant
}

// scalarsEach is how many numbers a tensor's step needs: two places for its [torch.Run.Scalars], and its rate.
const scalarsEach = 3

// optimizer is the optimiser's state on the device.
type optimizer struct {
	means, squares tensor.Tensor // flat
	// steps counts each tensor's steps, for bias correction. Counts are per tensor because a reset
	// clears only some.
	steps []int

	flatGradients []tensor.Tensor // by tensor

	scalars torch.Input[float32] // for this step
	rates   []tensor.Tensor      // by tensor, views of those
	divisor tensor.Tensor        // of the gradient, which clips it
	jobs    []job                // which are independent, and the same for any number of threads
}

// job moves a part of one group's weights.
type job struct {
	group int
	step  func(torch.Worker)
	cost  int // in multiplications, where that is worth knowing
}

// jobs returns those of a variant's step.
func (l *Learner) jobs(variant int) []job {
	return slices.DeleteFunc(slices.Clone(l.optimizer.jobs), func(j job) bool { return !l.steps(j.group, variant) })
}

func (l *Learner) allocateOptimizer(w torch.Worker) {
	o, net, config := &l.optimizer, l.Network(), l.config.Optimizer
	o.means, o.squares, o.steps = w.Zeros(net.Size), w.Zeros(net.Size), make([]int, len(net.Tensors))
	o.scalars, o.divisor = w.Floats(scalarsEach*len(net.Tensors)), w.Zeros(1)
	scalars := o.scalars.Upload(w, 0, len(o.scalars.Data()))

	scalarCount := 1
	if config.Name == radam || config.Name == adamTF {
		scalarCount = 2
	}
	steps := map[int]*torch.Step{} // by group
	for i, t := range net.Tensors {
		layer := net.Layers[t.Layer]
		group := l.groupOf(layer)
		o.flatGradients = append(o.flatGradients, w.Narrow(l.gradient, 0, t.Offset, t.Size))
		o.rates = append(o.rates, w.Narrow(scalars, 0, scalarsEach*i+2, 1))
		if config.Name == muon && i == layer.Weight && !layer.Output {
			matrix := l.newMuonMatrix(w, t, o.rates[i])
			o.jobs = append(o.jobs, job{group, func(w torch.Worker) { matrix.step(w, o.divisor) }, t.Size * min(layer.Units, t.Size/layer.Units)})
			continue
		}
		if t.Buffer {
			continue
		}
		if steps[group] == nil {
			steps[group] = l.addStep(group, o.rates[i])
		}
		part := func(flat tensor.Tensor) tensor.Tensor { return w.Narrow(flat, 0, t.Offset, t.Size) }
		steps[group].Runs = append(steps[group].Runs, torch.Run{
			Weights: part(l.online), Gradient: part(l.gradient), Means: part(o.means), Squares: part(o.squares),
			Scalars: w.Narrow(scalars, 0, scalarsEach*i, scalarCount),
		})
	}
	// With the longest jobs first, the threads end together.
	slices.SortStableFunc(o.jobs, func(a, b job) int { return b.cost - a.cost })
}

// addStep adds a job, and returns its step for the caller to fill with runs of weights.
func (l *Learner) addStep(group int, rate tensor.Tensor) *torch.Step {
	config := l.config.Optimizer
	step := &torch.Step{Beta1: beta1, Beta2: beta2, Epsilon: config.Epsilon, Divisor: l.optimizer.divisor, Rate: config.Rate.Start * l.rateFactor(group)}
	if config.Rate.varies() || config.Name == rmsprop || config.Name == rmspropTF {
		step.ScheduledRate = rate
	}
	move := torch.Worker.Adam
	switch config.Name {
	case radam, adamTF: // which differ only in their factors
		move = torch.Worker.RAdam
	case rmsprop:
		move = rmsProp
	case rmspropTF:
		move = tensorFlowRMSProp
	}
	l.optimizer.jobs = append(l.optimizer.jobs, job{group, func(w torch.Worker) { move(w, *step) }, 0})
	return step
}

func (l *Learner) rateFactor(group int) float64 {
	if l.config.Groups == nil {
		return 1
	}
	return l.config.Groups[group].RateFactor
}

// advanceOptimizer increments the count of each tensor that takes a step, and fills in the numbers that the step needs.
func (l *Learner) advanceOptimizer(samples Samples) {
	o, net := &l.optimizer, l.Network()
	for t := range o.steps {
		group := l.groupOf(net.Layers[net.Tensors[t].Layer])
		if !l.steps(group, samples.Variant) {
			continue
		}
		o.steps[t]++
		rate, scalars := l.config.Optimizer.Rate.at(samples.Step, l.records.ResetAt)*l.rateFactor(group), o.scalars.Data()[scalarsEach*t:]
		scalars[0], scalars[2] = float32(o.steps[t]), float32(rate)
		switch l.config.Optimizer.Name {
		case radam:
			scalars[0], scalars[1] = radamFactors(rate, float64(o.steps[t]))
		case adamTF:
			scalars[0], scalars[1] = 0, tensorFlowAdamFactor(rate, float64(o.steps[t]))
		}
	}
}

// RateShare returns the learning rate at an environment step, as a share of the rate with which its schedule starts.
func (l *Learner) RateShare(step int) float64 {
	rate := &l.config.Optimizer.Rate
	return rate.at(step, l.records.ResetAt) / rate.Start
}

// radamFactors returns the a and b by which RAdam's step number t is −mean·(a + b/(√square + ε)).
// Until the second moment rests on enough samples, ρ > 5, the step is plain momentum.
func radamFactors(rate, t float64) (a, b float32) {
	const rhoLimit = 2/(1-beta2) - 1
	correction1, correction2 := 1-math.Pow(beta1, t), 1-math.Pow(beta2, t)
	rho := rhoLimit - 2*t*math.Pow(beta2, t)/correction2
	if rho <= 5 {
		return float32(rate / correction1), 0
	}
	rectifier := math.Sqrt((rho - 4) * (rho - 2) * rhoLimit / ((rhoLimit - 4) * (rhoLimit - 2) * rho))
	return 0, float32(rate / correction1 * rectifier * math.Sqrt(correction2))
}

// tensorFlowAdamFactor returns the b by which step number t of TensorFlow's Adam is −b·mean/(√square + ε). There ε is added
// before the bias is corrected, which amounts to PyTorch's Adam with ε/√(1 − β₂ᵗ).
func tensorFlowAdamFactor(rate, t float64) float32 {
	return float32(rate * math.Sqrt(1-math.Pow(beta2, t)) / (1 - math.Pow(beta1, t)))
}

// prepareStep measures each tensor's gradient into the results, and sets the divisor that clips them.
func (l *Learner) prepareStep(w torch.Worker) {
	o := &l.optimizer
	norms := l.results.norms(w)
	w.Norms(norms, o.flatGradients)
	limit := l.config.Optimizer.MaxGradientNorm
	if limit == 0 {
		limit = math.Inf(1)
	}
	w.Copy(o.divisor, w.ClampMin(w.DivScalar(w.AddScalar(w.Norm(norms), 1e-6), limit), 1))
}

// rmsProp takes a step of torch.optim.RMSprop, with its decay of 0.99.
func rmsProp(w torch.Worker, step torch.Step) {
	for _, run := range step.Runs {
		gradient := w.Div(run.Gradient, step.Divisor)
		w.Lerp(run.Squares, w.Mul(gradient, gradient), 0.01)
		w.AddInPlace(run.Weights, w.Div(w.Mul(gradient, w.Neg(step.ScheduledRate)), w.AddScalar(w.Sqrt(run.Squares), step.Epsilon)))
	}
}

// tensorFlowRMSProp takes a step of TensorFlow's RMSProp, with a decay of 0.99. It divides the gradient by √(v + ε),
// where the mean square v starts at 1.
//
// Squares holds v + ε, which never falls below ε. So a 0 there marks a weight that is new, or whose moments a reset
// has cleared, and its v starts at 1.
func tensorFlowRMSProp(w torch.Worker, step torch.Step) {
	zero := w.MulScalar(step.ScheduledRate, 0)
	first := w.AddScalar(zero, 1+step.Epsilon)
	for _, run := range step.Runs {
		gradient := w.Div(run.Gradient, step.Divisor)
		w.Copy(run.Squares, w.Where(w.Less(zero, run.Squares), run.Squares, first))
		w.Lerp(run.Squares, w.AddScalar(w.Mul(gradient, gradient), step.Epsilon), 0.01)
		w.AddInPlace(run.Weights, w.Div(w.Mul(gradient, w.Neg(step.ScheduledRate)), w.Sqrt(run.Squares)))
	}
}
