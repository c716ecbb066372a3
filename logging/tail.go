package logging

import (
	"bufio"
	"bytes"
	"io"
	"iter"
	"os"
	"sort"

	"github.com/tidwall/gjson"
)

const (
	blockBytes = 8 << 10 // how closely a search finds its place in a log
	probeBytes = 1 << 10 // what it reads at each place that it tries: about two rows
)

// LastLine returns the last whole line of a file that may be growing. It is empty if the file has none,
// or cannot be read.
func LastLine(path string) []byte {
	file, size, err := openSized(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	for length := int64(probeBytes); ; length *= 4 {
		tail, _ := io.ReadAll(linesAfter(file, max(size-length, 0), size))
		if end := bytes.LastIndexByte(tail, '\n'); end >= 0 {
			return tail[bytes.LastIndexByte(tail[:end], '\n')+1 : end]
		}
		if length >= min(size, maxLineBytes) {
			return nil
		}
	}
}

// Latest returns the step and the time of the last whole row of the log at a path, or zeros.
func Latest(path string) (step int, seconds float64) {
	line := LastLine(path)
	return stepOf(line), gjson.GetBytes(line, "time").Float()
}

// RowsFrom yields the rows of the given types, or of all, that the log at a path has at or past a step. It finds
// its place by bisection, so it is quick however long the log is. It ends at the first line that it cannot read.
func RowsFrom(path string, step int, types ...string) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		file, size, err := openSized(path)
		if err != nil {
			return
		}
		defer file.Close()
		block := sort.Search(int(size/blockBytes), func(block int) bool {
			line, err := linesAfter(file, int64(block+1)*blockBytes, size).ReadBytes('\n')
			return err != nil || stepOf(line) >= step
		})
		for row, err := range NewReader(linesAfter(file, int64(block)*blockBytes, size), types...).Rows() {
			if err != nil || row.Head().Step >= step && !yield(row) {
				return
			}
		}
	}
}

func stepOf(line []byte) int { return int(gjson.GetBytes(line, "step").Int()) }

func openSized(path string) (file *os.File, size int64, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	file, err = os.Open(path)
	return file, info.Size(), err
}

// linesAfter returns a reader of the lines that begin after an offset, or of all if that is 0.
func linesAfter(file *os.File, offset, size int64) *bufio.Reader {
	lines := bufio.NewReaderSize(io.NewSectionReader(file, offset, size-offset), probeBytes)
	if offset > 0 {
		_, _ = lines.ReadBytes('\n') // an error comes again with the next line
	}
	return lines
}
