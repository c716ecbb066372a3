package status

import (
	"bufio"
	"bytes"
	"io"
	"sort"

	"github.com/tidwall/gjson"

	"github.com/dqn/dqn/logging"
)

const (
	blockBytes = 8 << 10 // how closely a search finds its place in a log
	probeBytes = 1 << 10 // what it reads at each place that it tries: about two rows
)

// logFile finds rows in a log without reading it all. That rests on the rows being in the order of their steps.
type logFile struct {
	io.ReaderAt
	size int64
}

// moment is the step and the running time of a row.
type moment struct {
	step    int
	seconds float64
}

func momentOf(line []byte) moment {
	return moment{int(gjson.GetBytes(line, "step").Int()), gjson.GetBytes(line, "time").Float()}
}

// linesAfter returns a reader of the lines that begin after an offset, or of all if that is 0.
func (l logFile) linesAfter(offset int64, buffer int) *bufio.Reader {
	lines := bufio.NewReaderSize(io.NewSectionReader(l, offset, l.size-offset), buffer)
	if offset > 0 {
		_, _ = lines.ReadBytes('\n') // an error comes again with the next line
	}
	return lines
}

// last returns the moment of the last whole row, or zero.
func (l logFile) last() moment {
	for length := int64(probeBytes); ; length *= 4 {
		tail, _ := io.ReadAll(l.linesAfter(max(l.size-length, 0), probeBytes))
		if end := bytes.LastIndexByte(tail, '\n'); end >= 0 {
			return momentOf(tail[bytes.LastIndexByte(tail[:end], '\n')+1 : end])
		}
		if length >= l.size {
			return moment{}
		}
	}
}

// from returns the log from a little before its first row at or past a step. It bisects the file.
func (l logFile) from(step int) *bufio.Reader {
	block := sort.Search(int(l.size/blockBytes), func(block int) bool {
		line, err := l.linesAfter(int64(block+1)*blockBytes, probeBytes).ReadBytes('\n')
		return err != nil || momentOf(line).step >= step
	})
	return l.linesAfter(int64(block)*blockBytes, blockBytes)
}

// at returns the moment of the first row at or past a step, or zero.
func (l logFile) at(step int) moment {
	for lines := l.from(step); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return moment{}
		}
		if m := momentOf(line); m.step >= step {
			return m
		}
	}
}

// latestReturn returns the mean return in the latest of the rows that come once in each period: the first after a multiple
// of it for which matches holds. The run may still be working towards the row of the very latest multiple, so
// the one before is tried too.
func (l logFile) latestReturn(step, period int, matches func(line []byte) bool) logging.Number {
	for back := 0; back < 2 && period > 0 && step/period > back; back++ {
		due := (step/period - back) * period
		for lines := l.from(due); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				break
			}
			if matches(line) && momentOf(line).step >= due {
				return numberOf(gjson.GetBytes(line, "return_mean"))
			}
		}
	}
	return logging.Number{}
}

// isType returns a test of whether a line is a row of a type.
func isType(rowType string) func([]byte) bool {
	return func(line []byte) bool { return gjson.GetBytes(line, "type").Str == rowType }
}

// isEvaluation returns a test of whether a line sums up a periodic evaluation of a split.
func isEvaluation(split string) func([]byte) bool {
	isEval := isType("eval")
	return func(line []byte) bool {
		return isEval(line) && gjson.GetBytes(line, "split").Str == split && gjson.GetBytes(line, "trigger").Str == logging.TriggerPeriodic
	}
}
