package evaluate

import (
	"math"
	"testing"
)

func TestTheConfusionMatrixsWorkedExample(t *testing.T) {
	var counts confusion
	for _, c := range []struct {
		predicted, actual bool
		times             int
	}{{true, true, 2}, {true, false, 1}, {false, true, 2}, {false, false, 5}} {
		for range c.times {
			counts.add(c.predicted, c.actual)
		}
	}
	row := counts.row("test", "")
	for i, pair := range [][2]float64{{row.Accuracy.Float(), 0.7}, {row.Precision.Float(), 0.666667}, {row.Recall.Float(), 0.5}, {row.F1.Float(), 0.571429}} {
		if !(math.Abs(pair[0]-pair[1]) < 1e-6) {
			t.Errorf("measure %d is %v, want %v", i, pair[0], pair[1])
		}
	}
}
