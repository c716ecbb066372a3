package logging_test

import (
	"bytes"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/dqn/dqn/logging"
)

// recorder keeps each write apart, and fails once it has taken its fill.
type recorder struct {
	writes [][]byte
	most   int
}

func (r *recorder) Write(data []byte) (int, error) {
	if len(r.writes) == r.most {
		return 0, os.ErrClosed
	}
	r.writes = append(r.writes, bytes.Clone(data))
	return len(data), nil
}

func TestTensorBoardEqualsItsOwnWriter(t *testing.T) {
	want := eventFile(t, "reference")
	file := &recorder{most: 4}
	events, err := logging.NewTensorBoard(file, time.Unix(1_700_000_000, 0))
	must(t, err)
	num := logging.Num
	for _, row := range []logging.Row{
		&logging.Config{Format: 1},
		&logging.Baseline{Header: logging.Header{Seed: 7, Time: 0.5}, Split: "test", Episodes: 200, ReturnMean: num(0.9)},
		&logging.Episode{Return: 3},
		&logging.Level{Level: 3},
		&logging.Sampler{}, // nothing in it is defined
		&logging.Eval{
			Header: logging.Header{Step: 3008, Time: 20.25}, Split: "validation", Trigger: logging.TriggerPeriodic,
			Episodes: 32, ReturnMean: num(1.5), Normalized: logging.Normalized{MinMax: num(-0.25)}, Best: new(true),
		},
		&logging.Eval{
			Header: logging.Header{Step: 5_000_000_000, Time: 99}, Split: "test", Trigger: logging.TriggerFinal, Episodes: 200, ReturnMean: num(0),
		},
	} {
		must(t, events.Write(row))
	}
	if got := bytes.Join(file.writes, nil); len(file.writes) != 4 || !bytes.Equal(got, want) {
		t.Errorf("%d writes gave\n%q, want 4 and\n%q", len(file.writes), got, want)
	}
	if err := events.Write(&logging.Train{}); !errors.Is(err, os.ErrClosed) {
		t.Errorf("a failed write gave %v", err)
	}
}

type laterTrain struct {
	logging.Train
	Arms   map[string]int `json:"arms"`
	Shares []float64      `json:"shares"`
}

func TestTensorBoardFindsNewFields(t *testing.T) {
	var file bytes.Buffer
	events, err := logging.NewTensorBoard(&file, time.Now())
	must(t, err)
	must(t, events.Write(&laterTrain{Arms: map[string]int{"crop": 2}, Shares: []float64{0.25, 0.75}}))
	// After a tag come the key of simple_value and a little-endian float32.
	for _, want := range []string{"train/arms/crop\x15\x00\x00\x00\x40", "train/shares/1\x15\x00\x00\x40\x3f"} {
		if !bytes.Contains(file.Bytes(), []byte(want)) {
			t.Errorf("no %q in %q", want, file.Bytes())
		}
	}
}
