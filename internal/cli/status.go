package cli

import (
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/dqn/dqn/internal/sweep/status"
	"github.com/dqn/dqn/internal/text/table"
	"github.com/dqn/dqn/setting"
)

// watchPeriod is the time between two readings of `dqn status --watch`.
const watchPeriod = 3 * time.Second

type statusOptions struct {
	watch  bool
	format string
}

func (c *call) statusCommand() *cobra.Command {
	var o statusOptions
	cmd := &cobra.Command{
		Use:   "status DIR",
		Short: "show each run's progress, speed, score and time left",
		Args:  c.operands,
		RunE:  func(cmd *cobra.Command, args []string) error { return c.status(cmd.Context(), args[0], o) },
	}
	set := flagsOf(cmd)
	set.BoolVar(&o.watch, "watch", false, "show it again every few seconds, until every run has finished, failed or been dropped")
	choiceVar(set, &o.format, "format", "how the runs are printed", table.Formats()...)
	return cmd
}

func (c *call) status(ctx context.Context, dir string, o statusOptions) error {
	if o.watch && o.format != table.Text {
		return setting.Errorf("--watch is for people, so it does not go with --format %s", o.format)
	}
	runs, err := status.Read(dir, c.console.Warn)
	if err != nil {
		return err
	}
	if o.format != table.Text {
		return status.Table(runs).Write(c.stdout, o.format)
	}
	for shown := ""; o.watch && !status.Over(runs); {
		if shown, err = redraw(c.stdout, runs, shown); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil // Ctrl-C is the usual way to stop watching
		case <-time.After(watchPeriod):
		}
		if runs, err = status.Read(dir, func(string) {}); err != nil {
			return err
		}
	}
	return status.WriteText(c.stdout, runs, math.MaxInt)
}

// redraw shows the runs, unless they look as they did, and returns that text. On a terminal it replaces the
// screen with as much as fits.
func redraw(w io.Writer, runs []status.Run, shown string) (string, error) {
	const (
		otherLines = 4                       // the header, what is left out, the tally and the cursor
		clearClip  = "\x1b[H\x1b[2J\x1b[?7l" // clear the screen, and cut long lines off at its edge
		wrapAgain  = "\x1b[?7h"
	)
	most, before, after := math.MaxInt, "", "\n"
	if file, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if _, height, err := term.GetSize(int(file.Fd())); err == nil && height > otherLines {
			most, before, after = height-otherLines, clearClip, wrapAgain
		}
	}
	var text strings.Builder
	err := status.WriteText(&text, runs, most)
	if err == nil && text.String() != shown {
		_, err = fmt.Fprint(w, before, text.String(), after)
	}
	return text.String(), err
}
