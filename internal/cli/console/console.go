// Package console shows a run to a person: results on standard output, and progress and warnings on
// standard error.
package console

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/dqn/dqn/internal/train"
	"github.com/dqn/dqn/logging"
)

const shortestSilence, longestSilence = 10 * time.Second, 10 * time.Minute

// Console is a [train.Watcher]. It draws a bar and uses colour only on a terminal.
type Console struct {
	out, err         io.Writer
	terminal, colour bool

	mutex        sync.Mutex
	bars         map[string]*bar // by task
	shown        *bar
	began, spoke time.Time // spoke is when the last line of progress was printed

	// The evaluation whose line is in the making.
	evaluation []string
	best       bool
	confusion  []*logging.Confusion

	// What a test score is shown beside.
	random  logging.Number
	ppoGame string // the game, if the run plays it as OpenAI's PPO did
}

// bar counts from where its task stood when it was made, so that a resumed run's rate is true.
type bar struct {
	*progressbar.ProgressBar
	from int
}

// New returns a console that writes results to out, and all else to err.
func New(out, err io.Writer) *Console {
	file, ok := err.(*os.File)
	terminal := ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
	return &Console{out: out, err: err, terminal: terminal, colour: terminal && os.Getenv("NO_COLOR") == "", bars: map[string]*bar{}, began: time.Now(), spoke: time.Now()}
}

// Progress implements [train.Watcher].
func (c *Console) Progress(task string, done, total int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	b := c.bars[task]
	if b == nil {
		b = c.newBar(task, done, total)
		c.bars[task] = b
	}
	if b != c.shown {
		c.clearBar()
		c.shown = b
	}
	if done < total {
		c.speakIfSilent(task, done, total)
		_ = b.Set(max(done-b.from, 0)) // a bar that cannot be drawn is no reason to stop
		return
	}
	c.clearBar()
	delete(c.bars, task)
}

// speakIfSilent prints a line of progress now and then where there is no bar, as in a pipe or a job's log.
// The lines come ever less often, so that a run of days does not fill the log.
func (c *Console) speakIfSilent(task string, done, total int) {
	if c.terminal || time.Since(c.spoke) < min(max(time.Since(c.began)/4, shortestSilence), longestSilence) {
		return
	}
	c.spoke = time.Now()
	fmt.Fprintf(c.err, "%s: %s of %s\n", task, humanize.Comma(int64(done)), humanize.Comma(int64(total)))
}

func (c *Console) newBar(task string, done, total int) *bar {
	unit, w := "steps", c.err
	if task == train.Evaluating {
		unit = "episodes"
	}
	if !c.terminal {
		w = io.Discard
		if task == train.Restoring {
			fmt.Fprintf(c.err, "%s: %d steps to play again\n", task, total)
		}
	}
	return &bar{progressbar.NewOptions(max(total-done, 1),
		progressbar.OptionSetWriter(w), progressbar.OptionSetDescription(task), progressbar.OptionSetWidth(24),
		progressbar.OptionThrottle(200*time.Millisecond), progressbar.OptionSetPredictTime(true),
		progressbar.OptionShowIts(), progressbar.OptionSetItsString(unit),
	), done}
}

func (c *Console) clearBar() {
	if c.shown != nil {
		_ = c.shown.Clear()
		c.shown = nil
	}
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
