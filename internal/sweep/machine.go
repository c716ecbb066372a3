package sweep

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"strconv"

	"github.com/dustin/go-humanize/english"

	"github.com/dqn/dqn/internal/crew"
	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/setting"
)

// Machine is what the runs of a local sweep share.
type Machine struct {
	Cores  int
	Memory float64  // bytes; 0 if unknown
	GPUs   []string // as CUDA_VISIBLE_DEVICES names them

	gpuErr error // why the GPUs could not be listed; runs on the CPU do not mind
}

// ThisMachine returns what this process may use.
func ThisMachine(note func(string)) Machine {
	m := Machine{Cores: crew.Cores(), Memory: float64(host.AvailableMemory())}
	m.GPUs, m.gpuErr = host.UsableGPUs()
	if host.SlurmWithholdsGPUs() {
		note("Slurm has granted this job no GPU, so the sweep uses the CPU; ask for one with --gres=gpu:1")
	}
	return m.granted()
}

// granted returns the cores and memory that Slurm has granted, if this process is in a job. Unless a cluster
// confines its jobs, they can see and use the rest too.
func (m Machine) granted() Machine {
	if os.Getenv("SLURM_JOB_ID") == "" {
		return m
	}
	count := func(variable string) int {
		n, _ := strconv.Atoi(os.Getenv(variable)) // 0 if it is not set
		return n
	}
	cores := count("SLURM_CPUS_ON_NODE")
	if cores > 0 {
		m.Cores = min(m.Cores, cores)
	}
	// A job has one of these, from --mem, --mem-per-cpu or --mem-per-gpu, or from the cluster's default.
	megabytes := cmp.Or(count("SLURM_MEM_PER_NODE"), count("SLURM_MEM_PER_CPU")*cores, count("SLURM_MEM_PER_GPU")*count("SLURM_GPUS_ON_NODE"))
	if megabytes > 0 {
		m.Memory = min(cmp.Or(m.Memory, math.Inf(1)), float64(megabytes)*(1<<20))
	}
	return m
}

// check refuses a run that asks for a device that the machine lacks.
func (m Machine) check(list []*Run) error {
	for _, r := range list {
		device := r.Config.Learner.Device
		if device != "cpu" && m.gpuErr != nil {
			return fmt.Errorf("cannot use the GPU: %w; `device: cpu` runs without it", m.gpuErr)
		}
		if m.gpuFor(device) >= len(m.GPUs) {
			return setting.Errorf("the spec asks for the device %s, and this machine shows %s", device, english.Plural(len(m.GPUs), "GPU", "GPUs"))
		}
	}
	return nil
}
