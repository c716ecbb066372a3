package foreign

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dqn/dqn/internal/text/textfile"
)

var (
	monitorLayout = layout{
		roles:    []role{{name: "r", measured: true}, {name: "l", counted: true}, {name: "t", measured: true}},
		required: []string{"r", "l", "t"},
		usual:    "a monitor's file has the columns r, l and t",
	}
	// A monitor's first line is JSON. These also find its fields once a spreadsheet has split and quoted it.
	monitorEnv   = regexp.MustCompile(`env_id"+:\s*"+([^"]+)"`)
	monitorStart = regexp.MustCompile(`t_start"+:\s*([\d.]+)`)
	// headlessMonitor matches a first line that is an episode. A monitor that may only append writes no header.
	headlessMonitor = regexp.MustCompile(`^(?:-?[\d.]+(?:e[-+]\d+)?|nan),\d+,[\d.]+(?:e-\d+)?[^\r\n]*`)
)

// episode is a row of a monitor.
type episode struct {
	ended  float64 // Unix seconds, or seconds since the start if the file does not say when that was
	length int
	score  float64
}

// monitorFile reads the episodes of one file of a Monitor, in the order of its rows.
type monitorFile struct {
	io.Closer
	path    string
	table   *logTable
	started float64  // Unix seconds, or 0
	envIDs  []string // a file that was appended to may name several

	current episode
	done    bool // there is no current episode
	// appended says that a later job went on with the file, whose clock began again. clockOffset makes up for that.
	appended    bool
	clockOffset float64
	addedLines  int // 1 if the header is ours
	skipped     skippedLines
}

// openMonitor opens a file, and reads its first episode.
func openMonitor(path string) (*monitorFile, error) {
	file, err := textfile.Open(path)
	if err != nil {
		return nil, err
	}
	m := &monitorFile{Closer: file, path: path}
	buffered := bufio.NewReader(textfile.NewReader(file))
	var text io.Reader = buffered
	beginning, _ := buffered.Peek(buffered.Size()) // any error comes again below
	if row := headlessMonitor.Find(beginning); row != nil {
		header := "r,l,t" + strings.Repeat(",", bytes.Count(row, []byte(","))-2) + "\n"
		text, m.addedLines = io.MultiReader(strings.NewReader(header), buffered), 1
	}
	if m.table, err = openLogTable(text, monitorLayout, m.takeHeading); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), file.Close())
	}
	if err := m.advance(); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return m, nil
}

// isMonitor tells a monitor's file from another with a name such as gpu_monitor.csv.
func isMonitor(path string) bool {
	m, err := openMonitor(path)
	return err == nil && m.Close() == nil
}

// takeHeading reads a line if it is the JSON with which a job begins.
func (m *monitorFile) takeHeading(line []byte) bool {
	if !bytes.Contains(line, []byte("t_start")) {
		return false
	}
	if found := monitorStart.FindSubmatch(line); found != nil && m.started == 0 {
		m.started, _ = strconv.ParseFloat(string(found[1]), 64)
	}
	if found := monitorEnv.FindSubmatch(line); found != nil && string(found[1]) != "None" && !slices.Contains(m.envIDs, string(found[1])) {
		m.envIDs = append(m.envIDs, string(found[1]))
	}
	return true
}

// advance makes the next episode the current one.
func (m *monitorFile) advance() error {
	unscored := 0 // the steps of episodes without a return, which were played all the same
	for {
		row, err := m.table.next()
		if errors.Is(err, io.EOF) {
			m.done = true
			return nil
		} else if err != nil {
			return fmt.Errorf("%s: %w", m.path, err)
		}
		row.Line -= m.addedLines
		score, scoreErr := m.table.number(row, "r")
		length, lengthErr := m.table.number(row, "l")
		seconds, timeErr := m.table.number(row, "t")
		switch err := cmp.Or(timeErr, lengthErr, scoreErr); {
		case errors.Is(err, errNoValue) || err == nil && !(length >= 1 && length < 1<<31 && seconds >= 0):
			m.skipped.add(row.Line)
			if timeErr == nil && length >= 1 && length < 1<<31 {
				unscored += int(length)
			}
			continue
		case err != nil:
			return fmt.Errorf("%s: %w", m.path, err)
		}
		ended := m.started + seconds + m.clockOffset
		if ended < m.current.ended {
			m.appended, m.clockOffset, ended = true, m.clockOffset+m.current.ended-ended, m.current.ended
		}
		m.current = episode{ended: ended, length: unscored + int(length), score: score}
		return nil
	}
}
