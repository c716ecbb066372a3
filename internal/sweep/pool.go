package sweep

import (
	"slices"
	"strconv"
	"strings"
)

const (
	noGPU  = -1
	anyGPU = -2
)

// share is what a run asks of the machine, or what it is given.
type share struct {
	threads int // in a request, 0 for a fair part
	memory  float64
	gpu     int // an index into Machine.GPUs, noGPU, or in a request anyGPU
}

// gpuFor says which GPU a value of --device asks for. It may be one that the machine lacks.
func (m Machine) gpuFor(device string) int {
	if index, err := strconv.Atoi(strings.TrimPrefix(device, "cuda:")); err == nil {
		return index
	}
	switch {
	case device == "cpu" || device == "auto" && len(m.GPUs) == 0:
		return noGPU
	case len(m.GPUs) == 0:
		return 0
	}
	return anyGPU
}

// pool hands out a machine. What is out never exceeds its cores, its memory, or perGPU runs on a
// GPU, except that a run that needs more memory than there is runs alone.
type pool struct {
	Machine
	jobs, perGPU int

	running, threads int
	memory           float64
	load             []int // runs, by GPU
}

func newPool(m Machine, jobs, perGPU int) *pool {
	return &pool{Machine: m, jobs: jobs, perGPU: perGPU, load: make([]int, len(m.GPUs))}
}

// take grants a request if it fits now, which it always does in an empty pool. The free cores are
// divided among those of the waiting runs, this one included, that could start as well.
func (p *pool) take(want share, waiting int) (share, bool) {
	room, cores := min(p.jobs-p.running, waiting), p.Cores-p.threads
	if p.Memory > 0 && want.memory > 0 {
		fit := int((p.Memory - p.memory) / want.memory)
		if p.running == 0 {
			fit = max(fit, 1)
		}
		room = min(room, fit)
	}
	switch want.gpu {
	case noGPU:
	case anyGPU:
		free := 0
		for _, load := range p.load {
			free += p.perGPU - load
		}
		room, want.gpu = min(room, free), slices.Index(p.load, slices.Min(p.load))
	default:
		room = min(room, p.perGPU-p.load[want.gpu])
	}
	if room <= 0 || cores <= 0 {
		return share{}, false
	}
	if want.threads == 0 {
		want.threads = (cores + room - 1) / room
	}
	if want.threads = min(want.threads, p.Cores); want.threads > cores {
		return share{}, false
	}
	p.count(want, 1)
	return want, true
}

func (p *pool) release(s share) { p.count(s, -1) }

func (p *pool) count(s share, sign int) {
	p.running += sign
	p.threads += sign * s.threads
	p.memory += float64(sign) * s.memory
	if s.gpu != noGPU {
		p.load[s.gpu] += sign
	}
}
