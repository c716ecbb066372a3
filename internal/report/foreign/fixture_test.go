package foreign_test

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"codeberg.org/sbinet/npyio/npy"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/dqn/dqn/internal/report"
	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/setting"
)

type files = map[string]string

const eventsName = "/events.out.tfevents.1"

// inTree makes files in a new working directory, in a folder called logs.
func inTree(t testing.TB, tree files) {
	dir := filepath.Join(t.TempDir(), "home", "work") // since the folders above a run are read too, and the test names one
	if err := os.MkdirAll(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for path, text := range tree {
		path = filepath.Join("logs", path)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
}

// monitor returns a monitor's file with 100 episodes of 100 steps, one a second.
func monitor(game string, started int, score float64) string {
	return fmt.Sprintf("#{\"t_start\": %d, \"env_id\": %q}\nr,l,t\n", started, game) + episodes(100, score)
}

func episodes(count int, score float64) string {
	var rows strings.Builder
	for i := range count {
		fmt.Fprintf(&rows, "%v,100,%d.5\r\n", score, i)
	}
	return rows.String()
}

// progress returns Stable-Baselines3's table with evaluations at steps 1000, 2000 and so on.
func progress(returns ...float64) string {
	text := "time/total_timesteps,eval/mean_reward\n"
	for i, x := range returns {
		text += fmt.Sprintf("%d,%v\n", 1000*(i+1), x)
	}
	return text
}

// npz returns an evaluations.npz with evaluations of one episode, at steps 1000, 2000 and so on.
func npz(t testing.TB, returns ...float64) string {
	var steps []int64
	for i := range returns {
		steps = append(steps, int64(1000*(i+1)))
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for name, array := range map[string]any{"timesteps.npy": steps, "results.npy": returns} {
		w, err := archive.Create(name)
		if err != nil || npy.Write(w, array) != nil {
			t.Fatal("cannot write", name)
		}
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func field(number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
}

// event returns a TFRecord with one tagged value.
func event(step int, tag string, value []byte) string {
	message := protowire.AppendVarint(protowire.AppendTag(nil, 2, protowire.VarintType), uint64(step))
	message = append(message, field(5, field(1, append(field(1, []byte(tag)), value...)))...)
	checked := func(data []byte) string {
		sum := bits.RotateLeft32(crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)), -15) + 0xa282ead8
		return string(binary.LittleEndian.AppendUint32(data, sum))
	}
	return checked(binary.LittleEndian.AppendUint64(nil, uint64(len(message)))) + checked(message)
}

func scalar(step int, tag string, value float64) string {
	return event(step, tag, protowire.AppendFixed32(protowire.AppendTag(nil, 2, protowire.Fixed32Type), math.Float32bits(float32(value))))
}

// scalars returns events at steps 1000, 2000 and so on.
func scalars(tag string, values ...float64) (file string) {
	for i, value := range values {
		file += scalar(1000*(i+1), tag, value)
	}
	return file
}

func evaluated(returns ...float64) string { return scalars("eval/mean_reward", returns...) }

// hyperparameters returns the event in which CleanRL saves its settings.
func hyperparameters(rows string) string {
	return event(0, "hyperparameters/text_summary", field(8, field(8, []byte("|param|value|\n|-|-|\n"+rows))))
}

// reading is a tree of files, and what a report makes of it.
type reading struct {
	files   files
	request source.Request
	paths   []string // logs by default

	runs    []string // each as "LABEL GAME SEED: SCORE at STEP"
	refusal string   // a part of the error, which a flag can mend
	warning string   // a part of a warning
	readAs  string   // a part of what the first run says
}

func checkReadings(t *testing.T, cases map[string]reading) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			inTree(t, c.files)
			if c.paths == nil {
				c.paths = []string{"logs"}
			}
			runs, warnings, err := report.Load(c.paths, c.request)
			if _, isMendable := errors.AsType[setting.Error](err); c.refusal != "" && (!isMendable || !strings.Contains(err.Error(), c.refusal)) {
				t.Fatalf("got %q and %v, want the refusal %q", summaries(runs), err, c.refusal)
			} else if c.refusal != "" {
				return
			}
			if got := summaries(runs); !slices.Equal(got, c.runs) {
				t.Fatalf("got %q, want %q; %v; %q", got, c.runs, err, warnings)
			}
			if !strings.Contains(strings.Join(warnings, "\n"), c.warning) {
				t.Errorf("warnings %q, want %q", warnings, c.warning)
			}
			if len(runs) > 0 && (err != nil || !strings.Contains(runs[0].ReadAs, c.readAs)) {
				t.Errorf("read as %q, want %q; %v", runs[0].ReadAs, c.readAs, err)
			}
		})
	}
}

func summaries(runs []*source.Run) (lines []string) {
	for _, run := range runs {
		game, score := strings.TrimPrefix(run.Game, "gym:"), "failed"
		if run.Mode != "easy" {
			game += "/" + run.Mode
		}
		for _, x := range run.Final {
			score = fmt.Sprintf("%.5g", x)
		}
		if (score == "failed") != (run.Failure != "") {
			score += " despite " + run.Failure
		}
		lines = append(lines, fmt.Sprintf("%s %s %s: %s at %d", run.Label, game, run.Seed, score, run.End))
	}
	slices.Sort(lines)
	return lines
}

func assuming(key, value string) source.Request {
	return source.Request{Assumed: map[string]string{key: value}}
}
