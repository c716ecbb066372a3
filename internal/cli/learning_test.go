//go:build libtorch && slow

package cli

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dqn/dqn/internal/crew"
	"github.com/dqn/dqn/internal/stats"
)

// A random policy scores about 0.5 on this level.
func TestLearnsALevelOfBigfish(t *testing.T) {
	const steps, flags = 200_000, "--preset quick --env bigfish --num-levels 1 --target-every 1600 --adam-epsilon 1e-6 --eval-every 0 --final-episodes 0"
	var learnt atomic.Int32
	var seeds sync.WaitGroup
	for seed := 1; seed <= 3; seed++ {
		seeds.Go(func() {
			t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
				start := time.Now()
				dir := trainRun(t, fmt.Sprintf("%s --steps %d --seed %d --threads %d", flags, steps, seed, max(crew.Cores()/3, 1)))
				var fifths [5][]float64
				for _, row := range readLog(t, dir, "episode") {
					fifth := (int(row.number("step")) - 1) * 5 / steps
					fifths[fifth] = append(fifths[fifth], row.number("return"))
				}
				first, last := stats.Mean(fifths[0]), stats.Mean(fifths[4])
				t.Logf("mean return %.2f in the first fifth and %.2f in the last, in %v", first, last, time.Since(start).Round(time.Second))
				if last >= 3.5 {
					learnt.Add(1)
				}
			})
		})
	}
	seeds.Wait()
	if learnt.Load() < 2 {
		t.Errorf("%d of 3 seeds reached 3.5", learnt.Load())
	}
}
