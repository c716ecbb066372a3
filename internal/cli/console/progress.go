package console

import (
	"fmt"
	"io"
	"math"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"

	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/internal/train"
)

const (
	redrawEvery                     = 250 * time.Millisecond
	shortestSilence, longestSilence = 10 * time.Second, 10 * time.Minute
)

// bar is one task's progress.
type bar struct {
	*progressbar.ProgressBar
	pace  pace
	drawn time.Time
}

// Progress implements [train.Watcher].
func (c *Console) Progress(task string, done, total int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	b := c.bars[task]
	if b == nil {
		b = c.newBar(task, total)
		c.bars[task] = b
	}
	if b != c.shown || done >= total {
		c.clearBar()
	}
	if done >= total {
		delete(c.bars, task)
		return
	}
	c.shown = b
	now := time.Now()
	if now.Sub(b.drawn) < redrawEvery {
		return
	}
	b.drawn = now
	b.pace.add(now, done)
	if c.terminal {
		b.Describe(task + c.figures(task, &b.pace, total))
		_ = b.Set(done) // a bar that cannot be drawn is no reason to stop
		return
	}
	// A pipe or a job's log gets lines instead. They come ever less often, so that a run of days does not fill it.
	if now.Sub(c.spoke) >= min(max(now.Sub(c.began)/4, shortestSilence), longestSilence) {
		c.spoke = now
		fmt.Fprintf(c.err, "%s: %s of %s%s\n", task, humanize.Comma(int64(done)), humanize.Comma(int64(total)), c.figures(task, &b.pace, total))
	}
}

func (c *Console) newBar(task string, total int) *bar {
	w := c.err
	if !c.terminal {
		w = io.Discard
		if task == train.Restoring {
			fmt.Fprintf(c.err, "%s: %d steps to play again\n", task, total)
		}
	}
	return &bar{ProgressBar: progressbar.NewOptions(max(total, 1),
		progressbar.OptionSetWriter(w), progressbar.OptionSetWidth(10), progressbar.OptionShowDescriptionAtLineEnd(),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false),
	)}
}

func (c *Console) clearBar() {
	if c.shown != nil {
		_ = c.shown.Clear()
		c.shown = nil
	}
}

// figures returns those that are known so far, each after a comma. With the bar they fit in 80 columns.
func (c *Console) figures(task string, p *pace, total int) string {
	var text strings.Builder
	perSecond, left := p.forecast(total)
	if task == train.Training {
		if len(c.recentReturns) > 0 {
			fmt.Fprintf(&text, ", return %s", brief(stats.Mean(c.recentReturns)))
		}
		if loss := c.loss.Float(); !math.IsNaN(loss) {
			fmt.Fprintf(&text, ", loss %.2g", loss)
		}
		if perSecond > 0 {
			fmt.Fprintf(&text, ", %.0f steps/s", perSecond)
		}
	}
	if perSecond > 0 {
		fmt.Fprintf(&text, ", %s left", roughly(left))
	}
	return text.String()
}

// brief writes a return with two decimals, or with none if it is large.
func brief(x float64) string {
	if math.Abs(x) >= 100 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.2f", x)
}

// roughly writes a time no more finely than it can be foretold.
func roughly(d time.Duration) string {
	switch {
	case d < 90*time.Second:
		return fmt.Sprintf("%.0fs", math.Ceil(d.Seconds()/5)*5)
	case d < 90*time.Minute:
		return fmt.Sprintf("%.0fm", d.Minutes())
	}
	return fmt.Sprintf("%.1fh", d.Hours())
}

// pace measures a task's speed over the later half of its time so far. That forgets a warm-up, which is faster than
// learning, and grows long enough to even out the pauses for evaluations.
type pace struct {
	began   time.Time
	samples []sample // the first is the latest from before that half
}

type sample struct {
	at   time.Time
	done int
}

func (p *pace) add(now time.Time, done int) {
	if p.samples == nil {
		p.began = now
	}
	p.samples = append(p.samples, sample{at: now, done: done})
	halfway := p.began.Add(now.Sub(p.began) / 2)
	for len(p.samples) > 2 && p.samples[1].at.Before(halfway) {
		p.samples = p.samples[1:]
	}
}

// forecast returns the speed and the time left, or zeros until there are two seconds to go by.
func (p *pace) forecast(total int) (perSecond float64, left time.Duration) {
	first, last := p.samples[0], p.samples[len(p.samples)-1]
	if last.at.Sub(p.began) < 2*time.Second || last.done == first.done {
		return 0, 0
	}
	perSecond = float64(last.done-first.done) / last.at.Sub(first.at).Seconds()
	return perSecond, time.Duration(float64(total-last.done) / perSecond * float64(time.Second))
}
