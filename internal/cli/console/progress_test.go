package console

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
)

// The run warms up ten times as fast as it learns, and pauses for 5 s after each 50 s of learning.
// The forecast may be out by 15%, or near the end by one such pause.
func TestTheTimeLeftIsSteadyThroughAWarmUpAndEvaluations(t *testing.T) {
	var timeline []sample
	now, done := time.Unix(0, 0), 0
	for second := range 505 {
		done += 1000
		if second < 5 {
			done += 9000
		} else if second%50 == 0 {
			now = now.Add(5 * time.Second)
		}
		now = now.Add(time.Second)
		timeline = append(timeline, sample{at: now, done: done})
	}
	var p pace
	for i, s := range timeline[:500] {
		p.add(s.at, s.done)
		_, left := p.forecast(done)
		if truth := now.Sub(s.at); i > 12 && math.Abs(float64(left-truth)) > float64(max(truth*15/100, 5*time.Second)) {
			t.Fatalf("after %d s, %v are said to be left, and %v are", i, left, truth)
		}
	}
}

func TestALineOfProgressHasTheRecentReturnAndTheLoss(t *testing.T) {
	var out strings.Builder
	c := New(&out, &out)
	for i := range 150 {
		c.Row(&logging.Episode{Phase: logging.PhaseTrain, Return: float64(i)})
		c.Row(&logging.Episode{Phase: logging.PhaseEval, Return: 1000})
	}
	c.Row(&logging.Train{Loss: logging.Num(0.01234)})
	c.Progress(train.Training, 0, 1_000_000)
	b := c.bars[train.Training]
	c.spoke, b.drawn = time.Time{}, time.Time{}
	b.pace = pace{}
	b.pace.add(time.Now().Add(-1000*time.Second), 0)
	c.Progress(train.Training, 250_000, 1_000_000)
	if want := "training: 250,000 of 1,000,000, return 99.50, loss 0.012, 250 steps/s, 50m left\n"; out.String() != want {
		t.Errorf("got %q, want %q", out.String(), want)
	}
}
