package pytorch

import (
	"testing"

	"github.com/dqn/dqn/internal/torch"
)

// Opener is the type of [learner.Options.OpenPool].
type Opener = func(torch.Options) (torch.Pool, error)

// ExpectGraphs wraps open, and checks at the test's end whether any of the pools recorded a graph. So a test of
// graphs against eager work cannot compare either with itself.
func ExpectGraphs(t *testing.T, want bool, open Opener) Opener {
	var pools []torch.Pool
	t.Cleanup(func() {
		recordings := 0
		for _, pool := range pools {
			recordings += pool.Recordings()
		}
		if recorded := recordings > 0; recorded != want || len(pools) == 0 {
			t.Errorf("%d pools recorded %d graphs, in a test with graphs=%v", len(pools), recordings, want)
		}
	})
	return func(options torch.Options) (torch.Pool, error) {
		pool, err := open(options)
		if err == nil {
			pools = append(pools, pool)
		}
		return pool, err
	}
}
