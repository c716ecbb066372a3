package experiments_test

import (
	"fmt"
	"log"

	"github.com/dqn/dqn/experiments"
)

func Example() {
	spec, err := experiments.Parse([]byte(`
base: {steps: 1M}
grid: {multi_step: [1, 3]}
variants: {plain: {}, resets: {reset-every: 250k}}
seeds: [7]
`))
	if err != nil {
		log.Fatal(err)
	}
	for run := range spec.Runs() {
		fmt.Print(run.Variant, ":")
		for _, s := range append(spec.Base, run.Settings...) {
			fmt.Printf(" --%s %s", s.Key, s.Values[0])
		}
		fmt.Println()
	}
	// Output:
	// plain: --steps 1M --multi-step 1 --seed 7
	// plain: --steps 1M --multi-step 3 --seed 7
	// resets: --steps 1M --multi-step 1 --reset-every 250k --seed 7
	// resets: --steps 1M --multi-step 3 --reset-every 250k --seed 7
}
