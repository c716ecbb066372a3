package learner

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"regexp"
	"strconv"

	"github.com/dqn/dqn/internal/crew"
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/setting"
)

// MaxBatch is the most samples in one update.
const MaxBatch = 1 << 16

// Options say where and how a learner computes. They are the same for every agent.
type Options struct {
	Device    string // auto, cpu, cuda or cuda:N
	Threads   int    // 0 for all
	Precision string
	Graphs    string // auto, true or false: whether work is replayed, on a GPU as CUDA graphs
	Serial    bool   // wait for each update, also in [Learner.Queue]
	Check     bool   // examine every update
	Remedies  Remedies
	// Rand is the run's source of random streams. Only continual backprop draws from it.
	Rand func(name string, at ...int) *rand.Rand

	// KeepsFloat32 has "auto" mean float32 on any CPU, for a run that has not had bf16.
	KeepsFloat32 bool
	// Crew is the threads, if they are shared with other work, as a run's are with its games. It then replaces Threads.
	Crew *crew.Crew

	// ShardSize, unless it is 0, is the most samples in a shard. It lets tests cut small batches.
	ShardSize int
	// Unsharded does each batch in one job, as a GPU always does. It lets the CPU test that order of work.
	Unsharded bool
	// OpenPool, unless it is nil, opens the device. It lets dqn's tests stand in for a GPU.
	OpenPool func(torch.Options) (torch.Pool, error)
	Warn     func(string)
}

// Declare declares the options as settings.
func (o *Options) Declare(set *setting.Set) {
	const onThisMachine = setting.Resume | setting.Machine
	set.Int(&o.Threads, "threads", "0", 0, 1024, "CPU threads, 0 for all; never changes a result").
		In(setting.Process).For(onThisMachine | setting.Evaluate)
	setting.Var(set, &o.Device, "device", "auto", "auto|cpu|cuda[:N]", "where the network runs", parseDevice).
		In(setting.Process).For(onThisMachine | setting.Evaluate)
	setting.Choice(set, &o.Precision, "precision", "auto", []string{"auto", "float32", "tf32", "bf16"},
		"the precision of the layers' products; auto is tf32 on a GPU, and on the CPU float32, or bf16 for a convolutional net where that is faster")
	setting.Var(set, &o.Graphs, "cuda-graphs", "auto", "", "replay acting and updates from recordings, which on a GPU are CUDA graphs; true needs a GPU", parseGraphs).
		In(setting.Process).For(onThisMachine)
	set.Bool(&o.Serial, "serial-updates", "false", "wait for each update on a GPU, as the CPU does; never changes a result").
		In(setting.Process).For(onThisMachine)
	set.Bool(&o.Check, "check", "false", "examine every tensor's gradient in every update").In(setting.Process).For(setting.Resume)
}

func parseGraphs(text string) (string, error) {
	if setting.Fold(text) == "auto" {
		return "auto", nil
	}
	on, err := setting.ParseBool(text)
	if err != nil {
		return "", errors.New("must be true, false or auto")
	}
	return strconv.FormatBool(on), nil
}

var devicePattern = regexp.MustCompile(`^(auto|cpu|cuda(:\d{1,3})?)$`)

func parseDevice(text string) (string, error) {
	if !devicePattern.MatchString(setting.Fold(text)) {
		return "", errors.New("must be auto, cpu, cuda or cuda:N")
	}
	return setting.Fold(text), nil
}

// Workers returns the number of CPU threads to use.
func (o Options) Workers() int { return cmp.Or(o.Threads, crew.Cores()) }
