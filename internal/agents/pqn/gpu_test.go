//go:build libtorch && gpu

package pqn

import (
	"fmt"
	"testing"

	"github.com/dqn/dqn/learner"
)

func TestGPUAgreesWithPyTorch(t *testing.T) {
	for _, graphs := range []string{"false", "true"} {
		t.Run(fmt.Sprint("graphs=", graphs), func(t *testing.T) {
			agreeWith(t, references(t), learner.Options{Device: "cuda", Precision: "float32", Graphs: graphs, Warn: func(warning string) { t.Error(warning) }})
		})
	}
}
