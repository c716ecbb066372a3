package archive

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/dqn/dqn/internal/sweep/status"
)

// writeLongRun writes an unfinished run whose log has some number of bytes.
func writeLongRun(b *testing.B, size int) string {
	dir := b.TempDir()
	must(b, os.WriteFile(dir+"/run.json", []byte(`{"format":1,"id":"r","status":"interrupted","config":{"log-every":10000}}`), 0o666))
	file, err := os.Create(dir + "/metrics.jsonl")
	must(b, err)
	defer file.Close()
	log := bufio.NewWriter(file)
	const head = `"run":"01a2d627-2928-72a8-b2d4-18c7830eb5c7","env":"gym:mine:Maze-v0","seed":1`
	written, _ := fmt.Fprintf(log, `{"type":"config",%s,"step":0,"settings":{"steps":1}}`+"\n", head)
	for step := 1; written < size; step++ {
		x := 1 / float64(step)
		n, _ := fmt.Fprintf(log, `{"type":"episode",%s,"step":%d,"time":%.3f,"phase":"train","split":"train","level":%d,"length":15,"end":"terminal",`+
			`"return":15,"ppo_normalized":null,"minmax_normalized":null,"human_normalized":null,"start_value":%v,"value_gap":%v}`+"\n",
			head, step, 0.001*float64(step), step*7919%200, x, 3*x)
		written += n
	}
	must(b, log.Flush())
	return dir
}

// BenchmarkALogOf400MB reports the process's peak memory so far, which must stay under 300 MB.
func BenchmarkALogOf400MB(b *testing.B) {
	const size, mostMegabytes = 400e6, 300
	dir := writeLongRun(b, size)
	measure := func(name string, work func() error) {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(size)
			for b.Loop() {
				must(b, work())
			}
			var usage syscall.Rusage
			must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
			peak := float64(usage.Maxrss) * 1024 / 1e6
			b.ReportMetric(peak, "peak-MB")
			if peak > mostMegabytes {
				b.Errorf("the process has taken %.0f MB", peak)
			}
		})
	}
	measure("status", func() error {
		_, err := status.Read(dir, func(string) {})
		return err
	})
	for _, name := range []string{"a.zip", "a.tar.gz"} {
		for _, anonymous := range []bool{false, true} {
			measure(fmt.Sprintf("%s/anonymous=%v", name, anonymous), func() error {
				_, err := Write(b.Context(), dir, filepath.Join(b.TempDir(), name), complete(Options{Anonymous: anonymous}))
				return err
			})
		}
	}
}
