package replay

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestTheSumTreeDoesNotDrift(t *testing.T) {
	const leaves = 100
	rng, tree := rand.New(rand.NewPCG(1, 2)), make(sumTree, 2*leaves)
	for range 1_000_000 {
		tree.set(rng.IntN(leaves), math.Exp(30*rng.NormFloat64()))
	}
	// Only small whole numbers remain, so any trace of the huge ones would show.
	sum := 0.0
	for leaf := range leaves {
		tree.set(leaf, float64(leaf%3))
		sum += float64(leaf % 3)
	}
	if tree.total() != sum {
		t.Fatalf("the root is %v, and the leaves' sum %v", tree.total(), sum)
	}
	hits := map[int]float64{}
	for point := 0.0; point < sum; point++ {
		hits[tree.find(point)]++
	}
	for leaf := range leaves {
		if hits[leaf] != tree.get(leaf) {
			t.Errorf("leaf %d of size %v holds %v points", leaf, tree.get(leaf), hits[leaf])
		}
	}
	if tree.get(tree.find(sum)) == 0 || tree.get(tree.find(2*sum)) == 0 {
		t.Error("a point past the end found an empty leaf")
	}
}

// prioritized returns a buffer whose two actors have each taken the given number of steps.
func prioritized(t *testing.T, steps int) *Buffer {
	b, err := New(Config{Capacity: 15, Actors: 2, FrameBytes: 1, Stack: 1, Window: 3, Gamma: 1, Prioritized: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Close)
	for actor := range 2 {
		if err := b.Start(actor, 0, []byte{0}); err != nil {
			t.Fatal(err)
		}
		for range steps {
			addStep(t, b, actor)
		}
	}
	return b
}

func addStep(t *testing.T, b *Buffer, actor int) {
	if err := b.Add(actor, Step{Frame: []byte{0}}); err != nil {
		t.Fatal(err)
	}
}

func TestDrawsFollowThePriorities(t *testing.T) {
	for _, steps := range []int{4, 50} { // half empty, and wrapped many times
		b, total := prioritized(t, steps), 0.0
		for i := range b.Ready() {
			b.SetPriority(b.At(i), float32(1+i*i))
			total += float64(1 + i*i)
		}
		ids, counts := make([]ID, 200_000), map[ID]float64{}
		b.Sample(rand.New(rand.NewPCG(3, 4)), ids)
		for _, id := range ids {
			counts[id]++
		}
		if len(counts) != b.Ready() {
			t.Errorf("%d transitions were drawn, of %d whose windows are complete", len(counts), b.Ready())
		}
		for i := range b.Ready() {
			if got, want := counts[b.At(i)], float64(len(ids)*(1+i*i))/total; math.Abs(got-want) > 4*math.Sqrt(want) {
				t.Errorf("transition %d was drawn %v times, want about %.0f", i, got, want)
			}
		}
	}
}

func TestANewTransitionGetsTheLargestPrioritySoFar(t *testing.T) {
	b := prioritized(t, 4)
	b.SetPriority(b.At(0), 9)
	b.SetPriority(b.At(0), 2)
	addStep(t, b, 1)
	if got := b.priority(b.At(b.Ready() - 1)); got != 9 {
		t.Errorf("another actor's new transition has priority %v", got)
	}
}

func TestImportanceWeightsByHand(t *testing.T) {
	b := prioritized(t, 4)
	ids, weights := []ID{b.At(0), b.At(1), b.At(2)}, make([]float32, 3)
	for i, priority := range []float32{8, 2, 32} {
		b.SetPriority(ids[i], priority)
	}
	for beta, want := range map[float64][]float32{0: {1, 1, 1}, 0.5: {0.5, 1, 0.25}, 1: {0.25, 1, 0.0625}} {
		if b.Weights(ids, beta, weights); !slices.Equal(weights, want) {
			t.Errorf("β = %v gives %v, want %v", beta, weights, want)
		}
	}
}
