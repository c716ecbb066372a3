package logging_test

import (
	"math"
	"os"

	"github.com/dqn/dqn/logging"
)

// What is undefined is null, whether it is NaN or was never set.
func ExampleWriter() {
	w := logging.NewWriter(os.Stdout)
	_ = w.Write(&logging.Sampler{
		Header:       logging.Header{Run: "a", Env: "bigfish", Seed: 1, Step: 64, Time: 0.5},
		Entropy:      logging.Num(0),
		SeenFraction: logging.Num(math.NaN()),
	})
	// Output:
	// {"type":"sampler","run":"a","env":"bigfish","seed":1,"step":64,"time":0.5,"entropy":0,"seen_fraction":null,"sample_return_correlation":null,"sample_value_gap_correlation":null}
}
