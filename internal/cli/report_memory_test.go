package cli

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// BenchmarkReportOnALongLog reports the peak memory of every kind of output on a log of 400 MB, and fails above 300 MB.
// It takes a few minutes: go test ./internal/cli -run '^$' -bench ReportOnALongLog -benchtime 1x
func BenchmarkReportOnALongLog(b *testing.B) {
	const mostMegabytes = 300
	for _, log := range []struct{ rowType, fields, metrics string }{
		{"episode", `"phase":"train","split":"train","level":%d,"length":15,"end":"terminal","return":%d,"ppo_normalized":null,"minmax_normalized":null,` +
			`"human_normalized":null,"start_value":0.0106952125,"discounted_return":18.2734511,"value_gap":18.2627558,"value_gap_along":3.94724655`, "episode/return,episode/length"},
		{"train", `"target_copies":%d,"updates":%d,"episodes":103,"epsilon":null,"loss":0.120201725,"grad_norm":0.570291592,"q_mean":null,"advantage_max":null,` +
			`"advantage_min":null,"return_mean":73.55,"reward_scale":0.0369477375,"reward_mean":1,"reward_std":0,"reward_min":1,"reward_max":1,"reward_nonzero":1`, "train/loss,train/updates"},
	} {
		dir := b.TempDir()
		if err := writeLongLog(filepath.Join(dir, "metrics.jsonl"), log.rowType, log.fields); err != nil {
			b.Fatal(err)
		}
		for _, output := range []struct{ name, flags string }{
			{"text", ""},
			{"json", "--format json"},
			{"files", "--table levels --html page.html --plots plots --plot-format pdf"},
			{"tensorboard", "--format latex --tensorboard events"},
			{"metrics-text", "--metric " + log.metrics},
			{"metrics-json", "--format json --metric " + log.metrics},
			{"metrics-files", "--format csv --html page.html --plots plots --plot-format png --smooth 5 --metric " + log.metrics},
		} {
			b.Run(log.rowType+"/"+output.name, func(b *testing.B) {
				for b.Loop() {
					cmd := exec.Command("dqn", append([]string{"report", dir}, strings.Fields(output.flags)...)...)
					var said strings.Builder
					cmd.Dir, cmd.Stderr = b.TempDir(), &said
					if err := cmd.Run(); err != nil {
						b.Fatalf("%v: %s", err, &said)
					}
					megabytes := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
					b.ReportMetric(megabytes, "peak-MB")
					if megabytes > mostMegabytes {
						b.Errorf("it took %.0f MB", megabytes)
					}
				}
			})
		}
	}
}

// writeLongLog writes a finished run on 200 levels, nearly all of whose 400 MB are rows of one type. Their fields take a
// level and a count.
func writeLongLog(path, rowType, fields string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	const steps, levels, evalEvery = 25_000_000, 200, 500_000
	out, size := bufio.NewWriter(file), 0
	row := func(rowType string, step int, fields string, values ...any) {
		n, _ := fmt.Fprintf(out, `{"type":%q,"run":"01a2d629-d7b6-7c98-9d3a-9274870c3105","env":"maze","seed":1,"step":%d,"time":0.618,%s}`+"\n",
			rowType, step, fmt.Sprintf(fields, values...)) // Flush returns any error
		size += n
	}
	row("config", 0, `"format":1,"settings":{"mode":"easy","steps":%d,"num-levels":%d}`, steps, levels)
	for i := 1; size < 400e6; i++ {
		step := 20 * i
		row(rowType, step, fields, i%levels, i)
		if step%evalEvery == 0 {
			row("eval", step, `"split":"test","trigger":"periodic","return_mean":%d`, step/evalEvery)
			for level := range levels {
				row("level", step, `"level":%d,"episodes":%d,"return_mean":5,"value_gap_mean":1`, level, i/levels)
			}
		}
	}
	row("eval", steps, `"split":"test","trigger":"final","return_mean":8`)
	return out.Flush()
}
