//go:build libtorch && gpu

package auxiliary_test

import (
	"fmt"
	"testing"

	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/learner/testdata/pytorch"
)

func TestGPUAgreesWithPyTorch(t *testing.T) {
	for _, graphs := range []string{"false", "true"} {
		t.Run(fmt.Sprint("graphs=", graphs), func(t *testing.T) {
			agreeWith(t, pytorch.Recorded[reference](t), learner.Options{Device: "cuda", Precision: "float32", Graphs: graphs, Warn: func(warning string) { t.Error(warning) }})
		})
	}
}
