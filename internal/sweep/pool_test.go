package sweep

import (
	"errors"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/quick"

	"github.com/dqn/dqn/internal/train"
)

func TestPoolDividesTheMachine(t *testing.T) {
	two := []string{"0", "1"}
	for name, c := range map[string]struct {
		pool          *pool
		want          resources
		waiting       int
		threads, gpus []int
	}{
		"by jobs":       {newPool(Machine{Cores: 8}, 3, 1), resources{0, 0, noGPU}, 9, []int{3, 3, 2}, nil},
		"by runs":       {newPool(Machine{Cores: 8}, 8, 1), resources{0, 0, noGPU}, 2, []int{4, 4}, nil},
		"by memory":     {newPool(Machine{Cores: 8, Memory: 10}, 8, 1), resources{0, 4, noGPU}, 9, []int{4, 4}, nil},
		"too large":     {newPool(Machine{Cores: 8, Memory: 10}, 8, 1), resources{0, 11, noGPU}, 9, []int{8}, nil},
		"fixed threads": {newPool(Machine{Cores: 8}, 8, 1), resources{3, 0, noGPU}, 9, []int{3, 3}, nil},
		"by GPUs":       {newPool(Machine{Cores: 8, GPUs: two}, 8, 1), resources{0, 0, anyGPU}, 9, []int{4, 4}, []int{0, 1}},
		"shared GPUs":   {newPool(Machine{Cores: 8, GPUs: two}, 8, 2), resources{0, 0, anyGPU}, 9, []int{2, 2, 2, 2}, []int{0, 1, 0, 1}},
		"a named GPU":   {newPool(Machine{Cores: 8, GPUs: two}, 8, 1), resources{0, 0, 1}, 9, []int{8}, []int{1}},
	} {
		var threads, gpus []int
		for waiting := c.waiting; waiting > 0; waiting-- {
			if got, ok := c.pool.take(c.want, waiting); ok {
				if threads = append(threads, got.threads); got.gpu != noGPU {
					gpus = append(gpus, got.gpu)
				}
			}
		}
		if !slices.Equal(threads, c.threads) || !slices.Equal(gpus, c.gpus) {
			t.Errorf("%s: threads %v on GPUs %v, want %v on %v", name, threads, gpus, c.threads, c.gpus)
		}
	}
}

// overdrawn adds up what is out, without the pool's own counts.
func overdrawn(p *pool, out []resources) bool {
	threads, memory, load := 0, 0.0, map[int]int{}
	for _, s := range out {
		threads, memory = threads+s.threads, memory+s.memory
		if load[s.gpu]++; s.threads < 1 || s.gpu != noGPU && load[s.gpu] > p.perGPU {
			return true
		}
	}
	return threads > p.Cores || len(out) > p.jobs || memory > p.Memory && len(out) > 1
}

func TestPoolNeverOversubscribesNorStalls(t *testing.T) {
	property := func(seed int64) bool {
		rng := rand.New(rand.NewSource(seed))
		p := newPool(Machine{Cores: 1 + rng.Intn(16), Memory: 100, GPUs: make([]string, 1+rng.Intn(4))}, 1+rng.Intn(20), 1+rng.Intn(3))
		var out []resources
		for waiting := 50; waiting > 0; waiting-- {
			want := resources{max(rng.Intn(40)-20, 0), float64(1 + rng.Intn(1+rng.Intn(120))), rng.Intn(len(p.GPUs)+2) - 2}
			got, ok := p.take(want, waiting)
			for ; !ok && len(out) > 0; got, ok = p.take(want, waiting) {
				i := rng.Intn(len(out))
				p.release(out[i])
				out = slices.Delete(out, i, i+1)
			}
			if out = append(out, got); !ok || overdrawn(p, out) {
				return false
			}
		}
		return true
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 1000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}

func TestASweepInASlurmJobUsesOnlyWhatWasGranted(t *testing.T) {
	node := Machine{Cores: 64, Memory: 512e9}
	for name, value := range map[string]string{"SLURM_JOB_ID": "", "SLURM_CPUS_ON_NODE": "4", "SLURM_MEM_PER_NODE": "1024"} {
		t.Setenv(name, value)
	}
	if got := node.granted(); !reflect.DeepEqual(got, node) {
		t.Errorf("outside a job: %v", got)
	}
	t.Setenv("SLURM_JOB_ID", "7")
	if got := node.granted(); !reflect.DeepEqual(got, Machine{Cores: 4, Memory: 1 << 30}) {
		t.Errorf("in a job: %v", got)
	}
	t.Setenv("SLURM_MEM_PER_NODE", "")
	t.Setenv("SLURM_MEM_PER_CPU", "512")
	if got := node.granted(); got.Memory != 2<<30 {
		t.Errorf("with 512 MB for each of 4 cores: %v", got)
	}
	for name, value := range map[string]string{"SLURM_MEM_PER_CPU": "", "SLURM_MEM_PER_GPU": "4096", "SLURM_GPUS_ON_NODE": "2"} {
		t.Setenv(name, value)
	}
	if got := node.granted(); got.Memory != 8<<30 {
		t.Errorf("with 4 GB for each of 2 GPUs: %v", got)
	}
}

func TestABrokenDriverStopsOnlyRunsThatWouldUseIt(t *testing.T) {
	m := Machine{Cores: 2, gpuErr: errors.New("version mismatch")}
	if err := m.check(load(t, t.TempDir(), "base: {device: cpu}").Runs); err != nil {
		t.Errorf("on the CPU: %v", err)
	}
	if err := m.check(load(t, t.TempDir(), "base: {device: auto}").Runs); !errors.Is(err, m.gpuErr) {
		t.Errorf("with device auto: %v", err)
	}
}

func TestAShortRunsReplayIsBoundedAndNotMeasured(t *testing.T) {
	p := load(t, t.TempDir(), "base: {device: cpu, steps: 3200}")
	s := &scheduler{plan: p, Local: Local{
		Machine:        Machine{Cores: 8, Memory: 64e9},
		EstimateReplay: func(*train.Settings) (float64, error) { return 4e9, nil },
	}}
	s.pool = newPool(s.Machine, 2, 1)
	if got, want := s.measure(p.Runs[0].Config).memory, 1e9+1.25*3200*(64*64*3+64); got != want {
		t.Errorf("it asks for %v bytes, want %v", got, want)
	}
}

func TestChildIsToldItsShare(t *testing.T) {
	p := load(t, t.TempDir(), "base: {device: 'cuda:1'}")
	s := &scheduler{plan: p, waiting: p.Runs, Local: Local{
		Machine:        Machine{Cores: 8, Memory: 64e9, GPUs: []string{"5", "7"}},
		EstimateReplay: func(*train.Settings) (float64, error) { return 4e9, nil },
	}}
	s.pool = newPool(s.Machine, 2, 1)
	granted, _ := s.pool.take(s.measure(p.Runs[0].Config), 1)
	cmd := s.child(p.Runs[0], granted).command(t.Context(), "dir")
	got := slices.Concat(cmd.Args[len(cmd.Args)-2:], cmd.Env[len(cmd.Env)-1:])
	if want := []string{"--threads=8", "--device=cuda", "CUDA_VISIBLE_DEVICES=7"}; !slices.Equal(got, want) || granted.memory != 8e9 {
		t.Errorf("got %q with %g bytes, want %q with 8e9", got, granted.memory, want)
	}
	s.Machine.GPUs = []string{"5"}
	if err := s.Machine.check(p.Runs); err == nil || !strings.Contains(err.Error(), "cuda:1, and this machine shows 1 GPU") {
		t.Errorf("a missing GPU gives %v", err)
	}
}
