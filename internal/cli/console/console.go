// Package console shows a run to a person: results on standard output, and progress and warnings on
// standard error.
package console

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
)

// Console is a [train.Watcher]. It draws a bar and uses colour only on a terminal.
type Console struct {
	out, err         io.Writer
	terminal, colour bool

	mutex        sync.Mutex
	bars         map[string]*bar // by task
	shown        *bar
	began, spoke time.Time // spoke is when the last line of progress was printed

	// What is shown beside the bar of training.
	recentReturns []float64
	loss          logging.Number

	// The evaluation whose line is in the making.
	evaluation []string
	best       bool
	confusion  []*logging.Confusion

	// tasks holds the run's by name, and its first under "" too. A plain run's rows name none.
	tasks         map[string]*task
	course        *train.Course
	trainsSeveral bool
	nameWidth     int // of the longest, if there are several
}

// New returns a console that writes results to out, and all else to err.
func New(out, err io.Writer) *Console {
	file, ok := err.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &Console{out: out, err: err, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "", bars: map[string]*bar{}, began: time.Now(), spoke: time.Now()}
}

// Clear takes any bar off the screen, before something else is printed.
func (c *Console) Clear() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.clearBar()
}

// Warn implements [train.Watcher].
func (c *Console) Warn(message string) {
	label := "warning:"
	if c.colour {
		label = "\x1b[33m" + label + "\x1b[0m"
	}
	c.Note(label + " " + message)
}

// Note prints a line on standard error.
func (c *Console) Note(line string) {
	c.Clear()
	fmt.Fprintln(c.err, line)
}

func (c *Console) result(format string, args ...any) {
	c.Clear()
	fmt.Fprintf(c.out, format+"\n", args...)
}
