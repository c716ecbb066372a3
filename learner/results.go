package learner

import (
	"fmt"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/tensor"
)

// Update is what one update measured, before it changed the weights. Its slices are valid until the next.
type Update struct {
	Loss         float64
	GradientNorm float64              // before clipping
	TensorNorms  []float32            // the same for each of the network's tensors
	Reports      map[string][]float32 // each of the objective's reports, by sample
}

// Err returns an [ErrDiverged] unless all that the update measured is finite.
func (u Update) Err() error {
	finite := Finite(u.Loss, u.GradientNorm)
	for _, report := range u.Reports {
		finite = finite && Finite(report...)
	}
	if !finite {
		return fmt.Errorf("the loss is %g and its gradient's norm %g: %w", u.Loss, u.GradientNorm, ErrDiverged)
	}
	return nil
}

// resultBuffer holds all that is read back from an update, so that a GPU is waited for only once:
// every sample's loss, then each report for every sample, and then each tensor's gradient norm.
type resultBuffer struct {
	samples, batchSize int
	reports            []string
	firstNorm          int
	device             tensor.Tensor
	values             []float32
}

func (l *Learner) allocateResults(w torch.Worker) {
	objective := l.config.Objective
	firstNorm := (1 + len(objective.Reports)) * objective.samples()
	size := firstNorm + len(l.Network().Tensors)
	l.results = resultBuffer{
		samples: objective.samples(), batchSize: objective.BatchSize, reports: objective.Reports,
		firstNorm: firstNorm, device: w.Zeros(size), values: make([]float32, size),
	}
}

// record stores a shard's losses and reports.
func (r *resultBuffer) record(w torch.Worker, shard Shard, losses tensor.Tensor, reports Reports) {
	columns := make([]tensor.Tensor, 1+len(r.reports))
	columns[0] = losses
	for name, column := range reports {
		i := slices.Index(r.reports, name)
		if i < 0 {
			panic(tensor.Failure(fmt.Sprintf("the loss reports %q, which is not among its objective's Reports", name)))
		}
		columns[1+i] = column
	}
	for i, column := range columns {
		place := w.Narrow(r.device, 0, i*r.samples+shard.from, shard.n)
		if column == nil {
			w.Zero(place)
		} else {
			w.Copy(place, w.Reshape(w.Detach(column), shard.n))
		}
	}
}

func (r *resultBuffer) norms(w torch.Worker) tensor.Tensor {
	return w.Narrow(r.device, 0, r.firstNorm, len(r.values)-r.firstNorm)
}

func (r *resultBuffer) read(w torch.Worker) { w.Read(r.device, r.values) }

// recordGradientNorms adds an update to the running mean of each layer that it moved.
func (l *Learner) recordGradientNorms(variant int, tensorNorms []float32) {
	for _, layer := range l.Network().Layers {
		if !l.learns(layer, variant) {
			continue
		}
		norm := 0.0
		for _, t := range layer.Parameters {
			norm = math.Hypot(norm, float64(tensorNorms[t]))
		}
		if mean, known := l.records.GradientNorms[layer.Name]; known {
			norm = mean + 0.01*(norm-mean)
		}
		l.records.GradientNorms[layer.Name] = norm
	}
}

func (r *resultBuffer) summarize() Update {
	losses, reports, norms := r.values[:r.samples], r.values[r.samples:r.firstNorm], r.values[r.firstNorm:]
	u := Update{TensorNorms: norms, Reports: map[string][]float32{}}
	for i, name := range r.reports {
		u.Reports[name] = reports[i*r.samples:][:r.samples]
	}
	for _, loss := range losses {
		u.Loss += float64(loss) / float64(r.batchSize)
	}
	for _, norm := range norms {
		u.GradientNorm = math.Hypot(u.GradientNorm, float64(norm))
	}
	return u
}
