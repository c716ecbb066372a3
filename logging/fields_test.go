package logging_test

import (
	"bytes"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/dqn/dqn/logging"
)

func TestExtraFieldsAreWrittenFlatAndReadBack(t *testing.T) {
	fields := logging.Fields{"kl": logging.Num(0.25), `a "name" <b>`: {}}
	for _, row := range []logging.Row{&logging.Train{Updates: 3, Extra: fields}, &logging.Hook{Name: "mine", Extra: fields}, &logging.Train{}} {
		var log bytes.Buffer
		must(t, logging.NewWriter(&log).Write(row))
		line := log.String()
		read, _, err := readLog(line)
		if err != nil || !reflect.DeepEqual(read, []logging.Row{row}) || strings.Count(line, "{") != 1 || strings.Count(line, "\n") != 1 {
			t.Errorf("%s was read as %+v, %v", line, read, err)
		}
	}
}

func TestAnExtraFieldCannotHideOneOfTheRows(t *testing.T) {
	for _, name := range []string{"step", "loss", "Loss", "beta"} {
		if err := logging.NewWriter(io.Discard).Write(&logging.Train{Extra: logging.Fields{name: {}}}); err == nil {
			t.Errorf("%s was written", name)
		}
	}
}
