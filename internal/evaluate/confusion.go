package evaluate

import (
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/logging"
)

// confusion counts a world model's predictions that a step is terminal, by what came true.
type confusion struct{ truePositives, falsePositives, falseNegatives, trueNegatives float64 }

func (c *confusion) add(predicted, actual bool) {
	switch {
	case predicted && actual:
		c.truePositives++
	case predicted:
		c.falsePositives++
	case actual:
		c.falseNegatives++
	default:
		c.trueNegatives++
	}
}

func (c confusion) row(split, trigger string) *logging.Confusion {
	tp, fp, fn, tn := c.truePositives, c.falsePositives, c.falseNegatives, c.trueNegatives
	all := tp + fp + fn + tn
	share := func(part, whole float64) logging.Number { return logging.Num(stats.Ratio(part, whole)) }
	return &logging.Confusion{
		Split: split, Trigger: trigger, Samples: int(all),
		TruePositives: share(tp, all), FalsePositives: share(fp, all), FalseNegatives: share(fn, all), TrueNegatives: share(tn, all),
		Accuracy: share(tp+tn, all), Precision: share(tp, tp+fp), Recall: share(tp, tp+fn), F1: share(2*tp, 2*tp+fp+fn),
	}
}

func confusionOf(trials []*trial) (counts confusion) {
	for _, t := range trials {
		for step, predicted := range t.predictedEnds {
			counts.add(predicted, t.Trace.Terminals[step])
		}
	}
	return counts
}
