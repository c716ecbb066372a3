package sweep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dqn/dqn/internal/config"
	"github.com/dqn/dqn/internal/host"
	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/setting"
)

// MeasureFlag is the flag of `dqn train` with which a process prints its run's [train.Speeds] as JSON, and does not train.
const MeasureFlag = "measure-speeds"

// measuringTime is how long a sweep's measurements may go on. One that has begun is finished.
const measuringTime = 45 * time.Second

// These settings leave the cost of a step as it is, and so does any fraction or count of steps, unless it is 0.
var sameSpeed = []string{
	"seed", "steps", "num-levels", "start-level", "levels", "replay-capacity", "target-every", "multi-step", "init-from",
	"learning-rate-schedule", "learning-rate-restarts", "epsilon-schedule", "reset-at", "end-at-return", "end-patience",
}

// kindOf returns the settings that may decide a run's speeds.
func kindOf(c *config.Config) identity {
	kind := identity{}
	for key, value := range c.Stored() {
		s := c.Declared().Lookup(key)
		_, isFraction := value.(float64)
		switch {
		case slices.Contains(sameSpeed, key), s.Scope == setting.Process && s.Uses&setting.Machine == 0, key == "threads":
		case isFraction && key != "width", s.Placeholder == "STEPS", strings.HasSuffix(key, "-episodes"):
			kind[key] = fmt.Sprint(setting.Text(value) != "0")
		default:
			kind[key] = setting.Text(value)
		}
	}
	return kind
}

// probe is a short measurement of one kind of run, on some threads, with some runs going at once.
type probe struct {
	config              *config.Config
	kind                identity
	threads, sideBySide int
	speeds              train.Speeds
}

// distance says how unlike another run is. The agent and its network matter most.
func (p *probe) distance(kind identity, threads int) (distance int) {
	for _, key := range p.kind.differences(kind) {
		distance++
		if slices.Contains([]string{"agent", "net", "width", "device", "batch-size", "train-every", "updates-each"}, key) {
			distance += 10
		}
	}
	if threads != p.threads {
		distance += 5
	}
	return distance
}

// gauge measures speeds as they are wanted, for as long as it may.
type gauge struct {
	Local
	catalog *config.Catalog

	kinds    map[*Run]identity
	wanted   map[string]*probe // by kind and threads; those that have been measured stay
	nearest  map[string]*probe // likewise
	order    []*probe          // those that have yet to be measured
	measured []*probe
	spent    time.Duration
}

// cost returns what a job takes by the most similar measurement so far, and notes that its own is wanted. With 0 threads,
// only its memory is asked for. Before any measurement, a step takes a second.
func (g *gauge) cost(j job, threads, sideBySide int) train.Cost {
	if g.kinds[j.run] == nil {
		g.kinds[j.run] = kindOf(j.run.Config)
	}
	kind := g.kinds[j.run]
	key := fmt.Sprint(kind.hash(), threads)
	if threads > 0 && g.wanted[key] == nil {
		g.wanted[key] = &probe{config: j.run.Config, kind: kind, threads: threads, sideBySide: sideBySide}
		g.order = append(g.order, g.wanted[key])
	}
	if g.measured == nil {
		return train.Cost{Training: float64(j.to - j.from)}
	}
	if g.nearest[key] == nil {
		g.nearest[key] = closest(g.measured, kind, threads)
	}
	speeds, stored := g.nearest[key].speeds, j.run.Config.Stored()
	if capacity, ok := stored["replay-capacity"].(int); ok {
		speeds.Capacity = capacity
	} else if rollout, ok := stored["rollout"].(int); ok {
		speeds.Capacity = rollout * j.run.Config.Env.Actors
	}
	return j.cost(speeds)
}

func closest(probes []*probe, kind identity, threads int) *probe {
	return slices.MinFunc(probes, func(a, b *probe) int { return a.distance(kind, threads) - b.distance(kind, threads) })
}

// coverage counts the kinds of run, and those that have been measured.
func (g *gauge) coverage() (kinds, measured int) {
	count := func(probes []*probe) int {
		distinct := map[string]bool{}
		for _, p := range probes {
			distinct[p.kind.hash()] = true
		}
		return len(distinct)
	}
	return count(slices.Collect(maps.Values(g.wanted))), count(g.measured)
}

// measureWanted measures until nothing is wanted or the time is spent. Cores are slower when all are busy, so as many
// probes go at once as runs will, with copies if need be.
func (g *gauge) measureWanted(ctx context.Context) error {
	defer clear(g.nearest)
	for len(g.order) > 0 && g.spent < measuringTime {
		began, batch := time.Now(), g.nextBatch()
		results := make([]train.Speeds, batch[0].sideBySide)
		group, ctx := errgroup.WithContext(ctx)
		for i := range results {
			group.Go(func() (err error) {
				results[i], err = g.measure(ctx, batch[i%len(batch)], i)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for i, p := range batch {
			p.speeds = results[i]
		}
		g.measured, g.spent = append(g.measured, batch...), g.spent+time.Since(began)
	}
	return nil
}

// nextBatch takes probes that can go at once from those that are wanted. Each is the least like any that came before, so
// that a sample covers the sweep.
func (g *gauge) nextBatch() (batch []*probe) {
	const mostCompared = 500
	for batch == nil || len(batch) < batch[0].sideBySide {
		known, best, furthest := slices.Concat(g.measured, batch), -1, -1
		for i, p := range g.order[:min(len(g.order), mostCompared)] {
			if batch != nil && (p.threads != batch[0].threads || p.sideBySide != batch[0].sideBySide) {
				continue
			}
			distance := 0
			if len(known) > 0 {
				distance = closest(known, p.kind, p.threads).distance(p.kind, p.threads)
			}
			if distance > furthest {
				best, furthest = i, distance
			}
		}
		if best < 0 {
			break
		}
		batch = append(batch, g.order[best])
		g.order = slices.Delete(g.order, best, best+1)
	}
	return batch
}

// measure runs a probe in a process of its own, so that its start and its memory count. It is one of several, with a number.
func (g *gauge) measure(ctx context.Context, p *probe, number int) (speeds train.Speeds, err error) {
	dir, err := os.MkdirTemp("", "dqn-dry-run-")
	if err != nil {
		return speeds, err
	}
	defer os.RemoveAll(dir)
	device, gpu := "cpu", ""
	if index := g.Machine.gpuFor(p.config.Learner.Device); index == anyGPU {
		device, gpu = "cuda", g.Machine.GPUs[number%len(g.Machine.GPUs)]
	} else if index != noGPU {
		device, gpu = "cuda", g.Machine.GPUs[index]
	}
	if err := (Orders{Config: g.withShortRollouts(p.config, gpu != "")}).write(dir); err != nil {
		return speeds, err
	}
	cmd := exec.CommandContext(ctx, g.Executable, "train", "--"+MeasureFlag, "--config", OrdersPath(dir), fmt.Sprint("--threads=", p.threads), "--device="+device)
	var printed bytes.Buffer
	cmd.Env, cmd.Stderr, cmd.SysProcAttr = append(os.Environ(), host.VisibleDevices+"="+gpu), &printed, host.Tied(syscall.SIGTERM)
	began := time.Now()
	output, err := cmd.Output()
	if err != nil {
		lines := strings.Split(strings.TrimSpace(printed.String()), "\n")
		return speeds, cmp.Or(context.Cause(ctx), fmt.Errorf("%s (%w)", errorLine.ReplaceAllString(lines[len(lines)-1], "$2"), err))
	}
	output = bytes.TrimSpace(output)
	err = json.Unmarshal(output[bytes.LastIndexByte(output, '\n')+1:], &speeds) // a researcher's code may print before it
	speeds.Start = time.Since(began).Seconds() - speeds.Measuring
	return speeds, err
}

// withShortRollouts returns a run's settings with the shortest rollout that fills its minibatches, since a whole one and its
// epochs can take minutes. Each step is still learnt from as often. On a CPU, a large minibatch costs what its parts do.
func (g *gauge) withShortRollouts(c *config.Config, onGPU bool) map[string]any {
	const shortest, largestOnCPU = 8, 512
	stored := c.Stored()
	rollout, _ := stored["rollout"].(int)
	minibatches, _ := stored["minibatches"].(int)
	if minibatches == 0 {
		return stored
	}
	batch := c.Env.Actors * rollout / minibatches
	if !onGPU {
		batch = min(batch, largestOnCPU)
	}
	for length := shortest; length < rollout; length++ {
		if c.Env.Actors*length%batch != 0 {
			continue
		}
		short := maps.Clone(stored)
		short["rollout"], short["minibatches"] = length, c.Env.Actors*length/batch
		if _, _, err := g.catalog.Resolve(config.Assignments(short, "")); err == nil {
			return short
		}
	}
	return stored
}
