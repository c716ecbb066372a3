// Package learner trains a network on a loss that an agent supplies. It owns the weights, the target
// network and the optimiser's state, and spreads each update over the CPU's threads or gives it to a GPU.
//
// A loss is a sum over samples. On the CPU a batch is cut into shards, whose size follows from the network and the batch,
// and their gradients are added in a fixed order. So no result depends on the number of threads.
//
// Every lasting tensor is allocated once and changed in place. Whatever varies between updates, random
// numbers included, is computed in Go and arrives as an input; libtorch's generator is never used.
// Acting and updates are recorded once and then replayed, on a GPU as CUDA graphs. So it is an error if their operations change in
// another way, unless [Options.Graphs] is false.
package learner

import (
	"errors"
	"slices"

	"github.com/dqn/dqn/internal/crew"
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/internal/torch/trace"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// Config describes a [Learner].
type Config struct {
	Options
	Network *nn.Network
	Target  bool // keep a target network
	// TargetFollows promises that every update is followed by a MoveTarget of 1, which then need not copy anything.
	TargetFollows bool
	Optimizer     Optimizer
	Forward       Forward   // what acting computes
	Objective     Objective // what an update minimises
	// Prediction, if it has a Compute, is a second thing to compute from observations. Predict runs it.
	Prediction Forward
	// Groups is empty unless parts of the network take their steps apart, as an actor and its critics may.
	Groups []Group
}

// Model is what the training loop needs of any agent's learner: to save it, measure it and reset it.
type Model interface {
	Network() *nn.Network
	// State returns a copy of all that has been learnt, and Restore replaces that.
	State() (State, error)
	Restore(State) error
	// SetBuffer replaces a tensor that gradients do not train, in the target network too.
	SetBuffer(tensor int, values []float32) error
	// Activations shows visit every hidden layer's activations for the observations, a few at a
	// time and in order, with the units varying fastest.
	Activations(observations [][]byte, visit func(layer int, activations []float32)) error
	// Predict returns the results of Config.Prediction for each observation.
	Predict(observations [][]byte, draw Draw) ([][]float32, error)
	// SetStep gives the run's count of environment steps, from which [tensor.Scope.Progress] comes.
	SetStep(step int)
	// Wait finishes an update that has been left running.
	Wait() error
	// Device names where it runs, as "cpu" or "cuda:0 (tf32)".
	Device() string
	Close()
}

// Learner is a network with its optimiser, and perhaps a target network. It is a [Model], and is not
// safe for concurrent use.
type Learner struct {
	config Config
	pool   torch.Pool
	guard  trace.Guard
	step   int // of the run, for [tensor.Scope.Progress]

	online, target, gradient tensor.Tensor // flat vectors; target may be nil
	nets                     Nets
	sharding                 sharding
	lanes                    []laneGradient // the first is gradient
	onlineNoise, targetNoise torch.Input[float32]

	optimizer          optimizer
	acting, predicting inference
	remedies           remedyBuffers
	records            Records
	results            resultBuffer
	queue              queue
	checker            *checker // nil without Options.Check
}

// laneGradient is a flat vector, with views of it that are shaped as the network's tensors.
type laneGradient struct {
	flat  tensor.Tensor
	views []tensor.Tensor
}

// Nets are the networks that a loss may run. Trained and Online have the same weights, but only
// Trained passes gradients back to them.
type Nets struct {
	Trained, Online, Target nn.Model
	// Alike says that Target is known to compute just what Online does, so a loss need not run both.
	Alike bool
}

// Open returns a learner whose weights are zero until its first Restore.
func Open(config Config) (*Learner, error) {
	if config.Crew == nil {
		config.Crew = crew.New(config.Workers())
	}
	options := torch.Options{
		Device: config.Device, Crew: config.Crew, Precision: config.Precision,
		AllowsBF16: config.Network.ConvolutionOutputs > 0 && !config.KeepsFloat32,
		Graphs:     config.Graphs, Warn: config.Warn,
	}
	if config.OpenPool == nil {
		config.OpenPool = torch.Open
	}
	pool, err := config.OpenPool(options)
	if err != nil {
		return nil, err
	}
	config.Unsharded = config.Unsharded || pool.OnGPU()
	l := &Learner{config: config, pool: pool, records: Records{}.clone()}
	l.sharding = l.planSharding()
	l.guard = trace.Guard{Samples: !pool.OnGPU() && trace.IsOwnProgram(), Off: !options.AllowsGraphs()}
	if config.Check {
		l.checker = &checker{net: config.Network, warn: config.Warn, warned: map[string]bool{}}
	}
	if err := pool.Allocate(l.allocate); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *Learner) allocate(w torch.Worker) {
	net := l.Network()
	// model returns a view of a flat vector of weights, with an input for its noisy layers' noise.
	model := func(weights tensor.Tensor) (m nn.Model, noise torch.Input[float32]) {
		m = nn.Model{Network: net, Parameters: net.Views(w, weights)}
		if net.NoiseSize > 0 {
			noise = w.Floats(net.NoiseSize)
			m.Noise = noise.Upload(w, 0, net.NoiseSize)
		}
		return m, noise
	}
	for range l.sharding.lanes {
		flat := w.Zeros(net.Size)
		l.lanes = append(l.lanes, laneGradient{flat: flat, views: net.Views(w, flat)})
	}
	l.online, l.gradient = w.Zeros(net.Size), l.lanes[0].flat
	l.nets.Online, l.onlineNoise = model(l.online)
	if l.config.Target {
		l.target = w.Zeros(net.Size)
		l.nets.Target, l.targetNoise = model(l.target)
	}
	l.nets.Trained = l.nets.Online
	l.nets.Trained.Parameters = slices.Clone(l.nets.Online.Parameters)
	for i, t := range net.Tensors {
		if !t.Buffer {
			l.nets.Trained.Parameters[i] = w.Leaf(l.nets.Online.Parameters[i])
		}
	}

	l.allocateOptimizer(w)
	l.acting = l.newInference(w, l.config.Forward)
	if l.config.Prediction.Compute != nil {
		l.predicting = l.newInference(w, l.config.Prediction)
	}
	l.allocateRemedies(w)
	l.allocateResults(w)
	l.config.Objective.Inputs.allocate(w, net.Input, l.config.Objective.samples())
}

// Network returns the layout of the weights.
func (l *Learner) Network() *nn.Network { return l.config.Network }

// SetStep implements [Model].
func (l *Learner) SetStep(step int) { l.step = step }

// begin comes before acting and before an update. It finishes the update that may still be reading the last step, and
// then hands over the present one.
func (l *Learner) begin() error {
	if err := l.Wait(); err != nil {
		return err
	}
	l.pool.SetStep(l.step)
	return nil
}

// MoveTarget moves the target a fraction tau of the way to the online network; 1 copies it.
func (l *Learner) MoveTarget(tau float64) error {
	// Each network has its own noise, an update first refines only the online one's spectral norms, and a GPU's
	// recording of an update must suit every update.
	l.nets.Alike = tau == 1 && l.Network().NoiseSize == 0 && !l.Network().SpectralNorm && !l.config.Unsharded
	if l.nets.Alike && l.config.TargetFollows && !l.config.Forward.ByTarget && !l.config.Prediction.ByTarget {
		return nil
	}
	type targetMove struct{ tau float64 }
	move := func(w torch.Worker) {
		if tau == 1 {
			w.Copy(l.target, l.online)
		} else {
			w.Lerp(l.target, l.online, tau)
		}
	}
	return l.enqueue(func(w torch.Worker) { l.guard.Run(w, targetMove{tau}, move) })
}

// State implements [Model].
func (l *Learner) State() (State, error) {
	if err := l.Wait(); err != nil {
		return State{}, err
	}
	state := StateOf(l.Network(), make([]float32, l.Network().Size))
	copy(state.Steps, l.optimizer.steps)
	state.Records = l.records.clone()
	if l.target == nil {
		state.Target = nil
	}
	err := l.pool.Do(func(w torch.Worker) { l.transfer(state, w.Read) })
	if l.nets.Alike {
		copy(state.Target, state.Online)
	}
	return state, err
}

// Restore implements [Model].
func (l *Learner) Restore(state State) error {
	if err := l.Wait(); err != nil {
		return err
	}
	sizes := []int{len(state.Online), len(state.Means), len(state.Squares)}
	if l.target != nil {
		sizes = append(sizes, len(state.Target))
	}
	if size := l.Network().Size; slices.Min(sizes) != size || slices.Max(sizes) != size || len(state.Steps) != len(l.optimizer.steps) {
		return errors.New("the saved learner has another network")
	}
	copy(l.optimizer.steps, state.Steps)
	l.records, l.nets.Alike = state.Records.clone(), false
	injected := l.Network().IsInjected(state.Online)
	l.nets.Trained.Injected, l.nets.Online.Injected, l.nets.Target.Injected = injected, injected, injected
	return l.pool.Do(func(w torch.Worker) {
		l.transfer(state, w.Write)
		if l.remedies.start != nil && state.Start != nil {
			w.Write(l.remedies.start, state.Start)
		}
	})
}

// SetBuffer implements [Model].
func (l *Learner) SetBuffer(index int, values []float32) error {
	if err := l.Wait(); err != nil {
		return err
	}
	return l.pool.Do(func(w torch.Worker) {
		w.Write(l.nets.Online.Parameters[index], values)
		if l.target != nil {
			w.Write(l.nets.Target.Parameters[index], values)
		}
	})
}

// transfer pairs each flat vector on the device with its place in a state.
func (l *Learner) transfer(state State, move func(tensor.Tensor, []float32)) {
	move(l.online, state.Online)
	move(l.optimizer.means, state.Means)
	move(l.optimizer.squares, state.Squares)
	if l.target != nil {
		move(l.target, state.Target)
	}
}

// Device implements [Model].
func (l *Learner) Device() string { return l.pool.Device() }

// Close frees the networks and stops the threads.
func (l *Learner) Close() { l.pool.Close() }
