//go:build libtorch

package learner_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/dqn/dqn/envwrap"
	"github.com/dqn/dqn/internal/torch"
	"github.com/dqn/dqn/internal/torch/trace"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/nn"
	"github.com/dqn/dqn/tensor"
)

// Each shard waits until all have begun, so this ends only if sixteen threads act at once.
func TestActingShardsOccupySixteenThreads(t *testing.T) {
	const actors, threads = 32, 16
	var begun sync.WaitGroup
	begun.Add(threads)
	pixel := func(s tensor.Scope, _ nn.Model, observations, _ tensor.Tensor) tensor.Tensor {
		if size := observations.Shape()[0]; size != actors/threads {
			t.Errorf("a shard has %d observations", size)
		} else {
			begun.Done()
			begun.Wait()
		}
		return s.MulScalar(observations, 255)
	}
	trunk := nn.Trunk{Build: func(b *nn.Builder) { b.Dense("linear", 1, nn.Uniform) }, HeadWidth: 1}
	l := must(learner.Open(learner.Config{
		Options: learner.Options{Device: "cpu", Threads: threads, ShardSize: actors / threads},
		Network: must(nn.New(nn.Config{Trunk: trunk, Input: envwrap.Spec{Height: 1, Width: 1, Channels: 1, Stack: 1, Actions: 1}, Atoms: 1, Members: 1})),
		Forward: learner.Forward{Actors: actors, Compute: pixel, Results: 1}, Objective: learner.Objective{Batches: 1, BatchSize: 1},
	}))
	defer l.Close()
	var observations [][]byte
	var want []float32
	for i := range actors {
		observations, want = append(observations, []byte{byte(i)}), append(want, float32(i))
	}
	if got := slices.Concat(must(l.Infer(observations, nil, nil))...); !near(got, want) {
		t.Errorf("got %v, want each actor's own pixel", got)
	}
}

func TestAGPUActsOnAnyNumberOfObservationsWithFewGraphs(t *testing.T) {
	var gpu torch.Pool
	open := func(options torch.Options) (_ torch.Pool, err error) {
		gpu, err = new(trace.Tracer).Open(options)
		return gpu, err
	}
	sum := func(s tensor.Scope, _ nn.Model, observations, draws tensor.Tensor) tensor.Tensor {
		return s.Add(s.Reshape(s.MulScalar(observations, 255), -1, 1), draws)
	}
	trunk := nn.Trunk{Build: func(b *nn.Builder) { b.Dense("linear", 1, nn.Uniform) }, HeadWidth: 1}
	l := must(learner.Open(learner.Config{
		Options: learner.Options{OpenPool: open},
		Network: must(nn.New(nn.Config{Trunk: trunk, Input: envwrap.Spec{Height: 1, Width: 1, Channels: 1, Stack: 1, Actions: 1}, Atoms: 1, Members: 1})),
		Forward: learner.Forward{Actors: 5, Players: 12, Compute: sum, Results: 1, Draws: 1}, Objective: learner.Objective{Batches: 1, BatchSize: 1},
	}))
	defer l.Close()
	var observations [][]byte
	var want []float32
	for i := range 30 {
		observations, want = append(observations, []byte{byte(i)}), append(want, float32(3*i))
		for range 5 {
			got := slices.Concat(must(l.Infer(observations, nil, func(i int, draws []float32) { draws[0] = float32(2 * i) }))...)
			if !near(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	}
	if got := gpu.Recordings(); got != 6 {
		t.Errorf("%d graphs, want those of 1, 2, 4, 5, 8 and 12 rows", got)
	}
}

func TestHowTheActorsAreCutDoesNotDependOnThePlayers(t *testing.T) {
	for _, players := range []int{18, 40, 5000} {
		var sizes []int
		pixel := func(_ tensor.Scope, _ nn.Model, observations, _ tensor.Tensor) tensor.Tensor {
			sizes = append(sizes, observations.Shape()[0])
			return observations
		}
		l := must(learner.Open(learner.Config{
			Options: learner.Options{Device: "cpu", Threads: 1},
			Network: must(nn.New(nn.Config{Trunk: nn.MLP(64), Input: envwrap.Spec{Height: 1, Width: 1, Channels: 1, Stack: 1, Actions: 1}, Atoms: 1, Members: 1})),
			Forward: learner.Forward{Actors: 18, Players: players, Compute: pixel, Results: 1}, Objective: learner.Objective{Batches: 1, BatchSize: 1},
		}))
		must(l.Infer(slices.Repeat([][]byte{{1}}, 18), nil, nil))
		l.Close()
		if !slices.Equal(sizes, []int{18}) {
			t.Errorf("with %d players, the shards have %v actors", players, sizes)
		}
	}
}
