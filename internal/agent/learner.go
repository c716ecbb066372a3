//go:build libtorch

package agent

import (
	"errors"
	"slices"

	"github.com/dqn/dqn/internal/network"
	"github.com/dqn/dqn/internal/torch"
)

// learner allocates every lasting tensor once and changes it in place. Whatever varies between
// updates arrives as an input tensor, and libtorch's generator is never used.
type learner struct {
	Config
	device torch.Device
	pool   *torch.Pool

	// Flat vectors, and views of them for each of the network's tensors.
	online, target, means, squares torch.Tensor
	trained, frozen, targetModel   network.Model // trained and frozen share online; frozen records no history
	gradients                      []torch.Tensor
	adam                           optimiser
	steps                          []int

	head                     head
	onlineNoise, targetNoise *torch.Input[float32]

	acting actingInputs
	batch  batchInputs
}

// Open returns a learner whose weights are zero until its first Restore.
func Open(config Config) (Learner, error) {
	device, err := torch.FindDevice(config.Device)
	if err != nil {
		return nil, err
	}
	switch gpu := device != torch.CPU; {
	case !gpu && (config.Precision == "tf32" || config.Graphs):
		return nil, errors.New("--precision tf32 and --cuda-graphs need a GPU, and this run is on the CPU")
	case gpu && config.Precision != "float32" && config.Precision != "bf16":
		config.Precision = "tf32"
	}
	config.Whole = config.Whole || device != torch.CPU
	l := &learner{Config: config, device: device}
	if l.pool, err = torch.NewPool(torch.Options{Device: device, Precision: l.Precision, Graphs: l.Graphs, Warn: l.Warn}, l.Threads); err != nil {
		return nil, err
	}
	l.steps = make([]int, len(l.Network.Tensors))
	if err := l.pool.Allocate(l.allocate); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// Inspect returns the libtorch in use and the device that a name resolves to.
func Inspect(name string) (library, device string, err error) {
	found, err := torch.FindDevice(name)
	return torch.Library(), found.String(), err
}

func (l *learner) allocate(s *torch.Scope) {
	net := l.Network
	gradient := s.Zeros(net.Size)
	l.online, l.target, l.means, l.squares = s.Zeros(net.Size), s.Zeros(net.Size), s.Zeros(net.Size), s.Zeros(net.Size)
	l.frozen = network.Model{Network: net, Parameters: net.Views(s, l.online)}
	l.targetModel = network.Model{Network: net, Parameters: net.Views(s, l.target)}
	if size := net.NoiseSize; size > 0 {
		l.onlineNoise, l.targetNoise = torch.NewInput[float32](s, size), torch.NewInput[float32](s, size)
		l.frozen.Noise, l.targetModel.Noise = new(l.onlineNoise.Upload(s, 0, size)), new(l.targetNoise.Upload(s, 0, size))
	}
	l.trained = network.Model{Network: net, Noise: l.frozen.Noise}
	for _, view := range l.frozen.Parameters {
		l.trained.Parameters = append(l.trained.Parameters, s.Leaf(view))
	}
	l.gradients = net.Views(s, gradient)

	l.allocateAdam(s, gradient)
	l.head = heads[l.Head](s, l.Config)
	l.allocateActing(s)
	l.allocateBatch(s)
}

func (l *learner) MoveTarget(tau float64) error {
	return l.pool.Do(func(s *torch.Scope) {
		if tau == 1 {
			s.Copy(l.target, l.online)
		} else {
			s.Lerp(l.target, l.online, tau)
		}
	})
}

func (l *learner) State() (State, error) {
	state := StateOf(l.Network, make([]float32, l.Network.Size))
	copy(state.Steps, l.steps)
	return state, l.pool.Do(func(s *torch.Scope) { l.transfer(state, s.Read) })
}

func (l *learner) Restore(state State) error {
	sizes := []int{len(state.Online), len(state.Target), len(state.Means), len(state.Squares)}
	if slices.Min(sizes) != l.Network.Size || slices.Max(sizes) != l.Network.Size || len(state.Steps) != len(l.steps) {
		return errors.New("the saved learner has another network")
	}
	copy(l.steps, state.Steps)
	return l.pool.Do(func(s *torch.Scope) { l.transfer(state, s.Write) })
}

func (l *learner) transfer(state State, move func(torch.Tensor, []float32)) {
	move(l.online, state.Online)
	move(l.target, state.Target)
	move(l.means, state.Means)
	move(l.squares, state.Squares)
}

func (l *learner) Device() string {
	if l.Precision == "tf32" || l.Precision == "bf16" {
		return l.device.String() + " (" + l.Precision + ")"
	}
	return l.device.String()
}

func (l *learner) Close() { l.pool.Close() }
