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
	}
	if whole != 4 {
		t.Errorf("%d cuts pass for whole files, want those before each of the 4 events", whole)
	}
}

func TestDamageCostsOnlyTheEventsThatItTouches(t *testing.T) {
	file := eventFile(t, "reference")
	all, _, _ := scalarsOf(file)
	zeros := make([]byte, 4096)
	for name, damaged := range map[string][]byte{
		"zeros at the end":         slices.Concat(file, zeros),
		"half an event, and zeros": slices.Concat(file, file[:20], zeros),
		"rubbish at the end":       slices.Concat(file, []byte("what another file held before")),
		"zeros between events":     slices.Concat(file[:40], zeros, file[40:]),
	} {
		if got, partial, err := scalarsOf(damaged); !slices.Equal(got, all) || !partial || err != nil {
			t.Errorf("%s: got %q, %v, %v", name, got, partial, err)
		}
	}
	// The four events hold no scalar, and then two, four and two.
	without := [][]string{all, all[2:], slices.Concat(all[:2], all[6:]), all[:6]}
	for i := range file {
		damaged := bytes.Clone(file)
		damaged[i] ^= 4
		got, partial, err := scalarsOf(damaged)
		if !slices.ContainsFunc(without, func(want []string) bool { return slices.Equal(got, want) }) || !partial || err != nil {
			t.Fatalf("damaged at %d: got %q, %v, %v", i, got, partial, err)
		}
	}
	if _, _, err := scalarsOf([]byte("a text that is no event file")); err == nil || !strings.Contains(err.Error(), "not TensorBoard's") {
		t.Errorf("got %v", err)
	}
}

func TestAVideoIsPassedOver(t *testing.T) {
	got, partial, err := scalarsOf(slices.Concat(logging.Record(make([]byte, 2<<20)), eventFile(t, "tensors")))
	if len(got) != 3 || partial || err != nil {
		t.Errorf("got %q, %v, %v", got, partial, err)
	}
}

func TestReadsTheTextsThatTensorBoardWrites(t *testing.T) {
	var got []string
	_, err := logging.ReadTensorBoardText(bytes.NewReader(eventFile(t, "tensors")), func(tag, text string) { got = append(got, tag, text) })
	if !slices.Equal(got, []string{"text", "four"}) || err != nil {
		t.Errorf("got %q, %v", got, err)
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
