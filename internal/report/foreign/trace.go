package foreign

import (
	"cmp"
	"math"
	"slices"

	"github.com/dqn/dqn/internal/report/source"
)

const (
	maxStep = 1 << 53
	// maxCells bounds a trace's memory, to about 2 MB.
	maxCells = 1 << 16
)

// trace gathers the values of one logged quantity in bounded memory. It keeps each step's mean until there are
// too many steps. From then on it pools the values of 10 steps, or 100, and so on.
type trace struct {
	cells []cell
	width int // the steps that a cell pools, or 0

	values     int          // how many were added, finite or not
	first, end int          // the first step, and the greatest
	last       source.Point // the value that was added last
	// Of the values that are NaN or infinite, leading counts those before any other, and gaps the rest.
	leading, gaps int
}

// cell holds the finite values of a stretch of steps, and the last step that has one.
type cell struct {
	step, count int
	sum         float64
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

func (t *trace) add(step int, value float64) {
	if t.values == 0 {
		t.first = step
	}
	t.values++
	t.end, t.last = max(t.end, step), source.Point{Step: step, Value: value}
	switch {
	case isFinite(value):
		t.addCell(cell{step: step, count: 1, sum: value})
	case len(t.cells) == 0:
		t.leading++
	default:
		t.gaps++
	}
}

func (t *trace) addCell(c cell) {
	t.cells = t.pooledWith(t.cells, c)
	if len(t.cells) < maxCells {
		return
	}
	for t.compact(); len(t.cells) > maxCells/2; t.compact() {
		t.width = 10 * max(t.width, 1)
	}
}

// pooledWith adds a cell to the last of some, if both lie in one stretch of steps, and otherwise after it.
func (t *trace) pooledWith(cells []cell, c cell) []cell {
	width, n := max(t.width, 1), len(cells)
	if n == 0 || roundUp(cells[n-1].step, width) != roundUp(c.step, width) {
		return append(cells, c)
	}
	cells[n-1] = cell{step: max(cells[n-1].step, c.step), count: cells[n-1].count + c.count, sum: cells[n-1].sum + c.sum}
	return cells
}

// compact puts the cells in order of step, with one for each stretch.
func (t *trace) compact() {
	slices.SortStableFunc(t.cells, func(a, b cell) int { return cmp.Compare(a.step, b.step) })
	pooled := t.cells[:0]
	for _, c := range t.cells {
		pooled = t.pooledWith(pooled, c)
	}
	t.cells = pooled
}

func roundUp(step, width int) int { return (step + width - 1) / width * width }

// extend goes on with a later trace, whose steps are moved by an offset. Whatever this one holds from there on
// is replaced.
func (t *trace) extend(later *trace, offset int) {
	from := later.first + offset
	t.cells = slices.DeleteFunc(t.cells, func(c cell) bool { return c.step >= from })
	t.width = max(t.width, later.width)
	for _, c := range later.cells {
		c.step += offset
		t.addCell(c)
	}
	if t.values == 0 {
		t.first = from
	}
	t.values, t.gaps = t.values+later.values, t.gaps+later.gaps
	t.end, t.last = later.end+offset, source.Point{Step: later.last.Step + offset, Value: later.last.Value}
}

// divideSteps changes the unit of the steps, as from frames to an agent's steps.
func (t *trace) divideSteps(divisor float64) {
	divided := func(step int) int { return int(math.Round(float64(step) / divisor)) }
	for i := range t.cells {
		t.cells[i].step = divided(t.cells[i].step)
	}
	t.first, t.end, t.last.Step = divided(t.first), divided(t.end), divided(t.last.Step)
}

// series returns the mean at each step. The last value stands alone even where steps are pooled.
func (t *trace) series() source.Series {
	t.compact()
	var points source.Series
	for _, c := range t.cells {
		points = append(points, source.Point{Step: c.step, Value: c.sum / float64(c.count)})
	}
	if n := len(points); t.width > 0 && n > 0 && points[n-1].Step == t.last.Step && isFinite(t.last.Value) {
		points[n-1] = t.last
	}
	return points
}

// windowed turns the returns of training episodes into a curve and a final score. Episodes end at different
// steps in every run, so the curve has the means of windows that end at round steps, which runs of one length
// share. The final score is the mean of the last fiftieth of the steps.
func (t *trace) windowed() (curve source.Series, final float64) {
	const windows = 50
	width := 1
	for i := 0; width < t.end/windows; i++ {
		width = []int{1, 2, 5}[i%3] * int(math.Pow10(i/3))
	}
	t.compact()
	means, tail := trace{width: width}, cell{}
	for _, c := range t.cells {
		if c.step > t.end-max(t.end/windows, 1) {
			tail.sum, tail.count = tail.sum+c.sum, tail.count+c.count
		}
		c.step = roundUp(c.step, width)
		means.addCell(c)
	}
	means.width = 0
	return means.series(), tail.sum / float64(tail.count)
}
