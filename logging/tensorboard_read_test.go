package logging_test

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/dqn/dqn/logging"
)

func scalarsOf(file []byte) (scalars []string, partial bool, err error) {
	partial, err = logging.ReadTensorBoard(bytes.NewReader(file), func(tag string, step int, value float64) {
		scalars = append(scalars, fmt.Sprint(tag, " ", step, " ", value))
	})
	return scalars, partial, err
}

// scripts/reference/tensorboard_events.py wrote the files with TensorBoard's own code.
func eventFile(t testing.TB, name string) []byte {
	file, err := os.ReadFile("testdata/" + name + ".tfevents")
	must(t, err)
	return file
}

func TestReadsWhatTensorBoardWrites(t *testing.T) {
	got, partial, err := scalarsOf(eventFile(t, "tensors"))
	if want := []string{"float 7 1.5", "double 7 0.1", "packed 7 3.5"}; !slices.Equal(got, want) || partial || err != nil {
		t.Errorf("got %q, %v, %v", got, partial, err)
	}
	file := eventFile(t, "reference")
	all, _, _ := scalarsOf(file)
	if len(all) != 8 || all[3] != "eval/validation/return_mean 3008 1.5" || all[7] != "eval-final/test/return_mean 5000000000 0" {
		t.Errorf("got %q", all)
	}
	whole := 0
	for size := range file {
		got, partial, err := scalarsOf(file[:size])
		if err != nil || !slices.Equal(got, all[:len(got)]) {
			t.Fatalf("cut at %d: got %q, %v", size, got, err)
		}
		if !partial {
			whole++
		}
		damaged := bytes.Clone(file)
		damaged[size] ^= 4
		if _, _, err := scalarsOf(damaged); err == nil || !strings.Contains(err.Error(), "checksum") {
			t.Fatalf("damaged at %d: got %v", size, err)
		}
	}
	if whole != 4 {
		t.Errorf("%d cuts pass for whole files, want those before each of the 4 events", whole)
	}
}

func TestTagsTellRowsOfOneTypeApart(t *testing.T) {
	x := logging.Num(1)
	for want, row := range map[string]logging.Row{
		"layer/q/head.hidden/distance":  &logging.Layer{Net: "q", Layer: "head.hidden", Distance: x},
		"confusion/test/f1":             &logging.Confusion{Split: "test", Trigger: logging.TriggerPeriodic, F1: x},
		"level/7/score":                 &logging.Level{Level: 7, Score: x},
		"episode/return":                &logging.Episode{Phase: logging.PhaseTrain, Split: "train"},
		"episode-periodic/train/return": &logging.Episode{Phase: logging.PhaseEval, Trigger: logging.TriggerPeriodic, Split: "train"},
		"hook/probe/x":                  &logging.Hook{Name: "probe", Extra: logging.Fields{"x": x}},
	} {
		var tags []string
		if err := logging.EachScalar(row, func(tag string, _ float64) { tags = append(tags, tag) }); err != nil || !slices.Contains(tags, want) {
			t.Errorf("got %q and %v, want %s", tags, err, want)
		}
	}
}

// The fuzzer's bytes are given valid checksums, or it would never get past them.
func FuzzEvent(f *testing.F) {
	file := eventFile(f, "tensors")
	const firstRecord, head, tail = 40, 12, 4
	f.Add(file[firstRecord+head : len(file)-tail])
	f.Fuzz(func(t *testing.T, event []byte) {
		if _, partial, _ := scalarsOf(logging.Record(event)); partial {
			t.Error("a whole record is taken for half of one")
		}
	})
}
