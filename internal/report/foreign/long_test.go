package foreign_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"runtime"
	"testing"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
)

// longLogs gives the beginning of each kind of log, and its text for the episode that ends at a step.
var longLogs = []struct {
	name, header string
	row          func(step int) string
}{
	{"monitor.csv", "r,l,t\n", func(step int) string { return fmt.Sprintf("7.0,25,%d.678901\r\n", step) }},
	{"progress.csv", "eprewmean,misc/total_timesteps\n", func(step int) string { return fmt.Sprintf("7.0,%d\n", step) }},
	{"events.out.tfevents.1", "", func(step int) string { return scalar(step, "charts/episodic_return", 7) }},
}

// writeLongLog writes the only file of a run, and returns the run's last step.
func writeLongLog(t testing.TB, kind, size int) (step int) {
	log := longLogs[kind]
	inTree(t, files{run + "/" + log.name: ""})
	file, err := os.Create("logs/" + run + "/" + log.name)
	if err != nil {
		t.Fatal(err)
	}
	w := bufio.NewWriter(file)
	for written, _ := w.WriteString(log.header); written < size; {
		step += 25
		n, err := w.WriteString(log.row(step))
		if written += n; err != nil {
			t.Fatal(err)
		}
	}
	if err := errors.Join(w.Flush(), file.Close()); err != nil {
		t.Fatal(err)
	}
	return step
}

func readLongLog(t testing.TB, end int) {
	runs, _, err := report.Load([]string{"logs"}, source.Request{})
	if err != nil || runs[0].End != end || runs[0].Final[""] != 7 {
		t.Fatalf("got %q and %v, want 7 at %d", summaries(runs), err, end)
	}
}

func TestAMonitorMayBeLargerThanATable(t *testing.T) { readLongLog(t, writeLongLog(t, 0, 17<<20)) }

// BenchmarkLongLogs reads 400 MB of each kind of log, and fails if the process has taken 300 MB of memory.
func BenchmarkLongLogs(b *testing.B) {
	const size, limit = 400 << 20, 300 << 20
	for kind, log := range longLogs {
		b.Run(log.name, func(b *testing.B) {
			end := writeLongLog(b, kind, size)
			b.SetBytes(size)
			for b.Loop() {
				readLongLog(b, end)
			}
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			b.ReportMetric(float64(memory.Sys>>20), "peak-MB")
			if memory.Sys > limit {
				b.Errorf("it took %d MB", memory.Sys>>20)
			}
		})
	}
}
