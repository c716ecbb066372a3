package foreign

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/dqn/dqn/internal/report/source"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/internal/text/textfile"
)

// readEvaluations reads evaluations.npz, which holds the steps of the evaluations and each one's returns.
func (r *toolRun) readEvaluations(paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return textfile.With(paths[0], func(contents io.Reader) error {
		data, err := textfile.ReadAll(contents)
		if err == nil {
			r.evaluations, err = parseEvaluations(data)
		}
		return err
	})
}

func parseEvaluations(data []byte) (source.Series, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("not an npz file, or one that is still being written: %w", err)
	}
	steps, stepsErr := readArray(archive, "timesteps.npy")
	returns, returnsErr := readArray(archive, "results.npy")
	if err := cmp.Or(stepsErr, returnsErr); err != nil {
		return nil, err
	}
	if len(steps) == 0 || len(returns)%len(steps) != 0 || !(slices.Min(steps) >= 0 && slices.Max(steps) <= 1<<53) {
		return nil, errors.New("its results do not fit its timesteps")
	}
	means, episodes := make([]float64, len(steps)), len(returns)/len(steps)
	for i := range means {
		means[i] = stats.Mean(returns[i*episodes : (i+1)*episodes])
	}
	return seriesOf(steps, means), nil
}

// readArray returns the numbers of an array in an npz file, row by row.
func readArray(archive *zip.Reader, name string) (values []float64, err error) {
	defer func() {
		if recover() != nil { // npy panics on some malformed headers
			err = errors.New("its header is malformed")
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", name, err)
		}
	}()
	file, err := archive.Open(name)
	if err != nil {
		return nil, errors.New("the file has no such array")
	}
	defer file.Close()
	data, err := textfile.ReadAll(file)
	if err != nil {
		return nil, err
	}
	rest := bytes.NewReader(data)
	array, err := npy.NewReader(rest)
	if err != nil {
		return nil, err
	}
	layout := array.Header.Descr
	kind := strings.Trim(layout.Type, "'<>=")
	read := map[string]func(*npy.Reader) ([]float64, error){"f8": readAs[float64], "f4": readAs[float32], "i8": readAs[int64], "i4": readAs[int32]}[kind]
	if read == nil || layout.Fortran {
		return nil, fmt.Errorf("expected plain numbers, row by row, and found the type %s", layout.Type)
	}
	size := float64(kind[1] - '0')
	for _, length := range layout.Shape {
		size *= float64(length)
	}
	if size != float64(rest.Len()) {
		return nil, errors.New("its size does not fit its shape")
	}
	return read(array)
}

func readAs[T float64 | float32 | int64 | int32](array *npy.Reader) ([]float64, error) {
	var stored []T
	err := array.Read(&stored)
	values := make([]float64, len(stored))
	for i, x := range stored {
		values[i] = float64(x)
	}
	return values, err
}

var (
	monitorLayout = layout{
		roles:    []role{{name: "r", measured: true}, {name: "l", measured: true}, {name: "t", measured: true}},
		required: []string{"r", "l", "t"},
		usual:    "a monitor's file has the columns r, l and t",
	}
	// A monitor's first line is JSON. These also find its fields once a spreadsheet has split and quoted it.
	monitorEnv   = regexp.MustCompile(`env_id"+:\s*"+([^"]+)"`)
	monitorStart = regexp.MustCompile(`t_start"+:\s*([\d.]+)`)
)

// readMonitors reads the training episodes of a run's environments. A monitor logs no steps, so they are
// counted as Stable-Baselines3's plots do: by adding up the episodes' lengths in order of time.
func (l *Reader) readMonitors(r *toolRun, paths []string) error {
	type ended struct{ time, length, score float64 }
	var episodes []ended
	for _, path := range paths {
		err := textfile.WithText(path, func(text string) error {
			started := 0.0
			if m := monitorStart.FindStringSubmatch(text); m != nil {
				started, _ = strconv.ParseFloat(m[1], 64)
			}
			if m := monitorEnv.FindStringSubmatch(text); m != nil && m[1] != "None" {
				r.envID = m[1]
			}
			columns, err := l.readColumns(path, text, monitorLayout, "t", "l", "r")
			for i, length := range columns["l"] {
				if e := (ended{started + columns["t"][i], length, columns["r"][i]}); length > 0 && length < 1<<31 && !math.IsNaN(e.time+e.score) {
					episodes = append(episodes, e)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	// On Atari the monitor sits inside the wrapper that skips frames, and so counts four to a step.
	perStep, played := 1.0, 0.0
	if strings.Contains(r.envID, "NoFrameskip") {
		perStep = 4
	}
	slices.SortStableFunc(episodes, func(a, b ended) int { return cmp.Compare(a.time, b.time) })
	for _, e := range episodes {
		played += e.length
		r.training = append(r.training, source.Point{Step: int(played / perStep), Value: e.score})
	}
	return nil
}

// readColumns returns some columns of a table of numbers, by role. A missing value is NaN.
func (l *Reader) readColumns(path, text string, kind layout, roles ...string) (map[string][]float64, error) {
	t, err := kind.read(text, func(line int, why string) { l.Warn("%s: line %d %s and is left out", path, line, why) })
	if err != nil {
		return nil, err
	}
	return t.numbers(roles...)
}

var progressLayout = layout{
	roles: []role{
		{name: "step", counted: true, synonyms: "timetotaltimesteps"},
		{name: "evaluation", measured: true, synonyms: "evalmeanreward"},
		{name: "training", measured: true, synonyms: "rollouteprewmean"},
	},
	required: []string{"step"}, usual: "Stable-Baselines3's progress.csv has the column time/total_timesteps",
}

// isSB3Progress tells Stable-Baselines3's progress.csv from any other table of that name.
func isSB3Progress(path string) (found bool) {
	_ = textfile.WithText(path, func(text string) error { // a file that cannot be read is not known to be one
		found = strings.Contains(strings.ToLower(text), "time/total_timesteps")
		return nil
	})
	return found
}

// readProgress reads progress.csv, in which a row has either an evaluation or a running mean of training.
func (l *Reader) readProgress(r *toolRun, paths []string) error {
	if len(paths) == 0 {
		return nil
	}
	return textfile.WithText(paths[0], func(text string) error {
		columns, err := l.readColumns(paths[0], text, progressLayout, "step", "evaluation", "training")
		if len(r.evaluations) == 0 {
			r.evaluations = seriesOf(columns["step"], columns["evaluation"])
		}
		if len(r.training) == 0 {
			r.training = seriesOf(columns["step"], columns["training"])
		}
		return err
	})
}

// seriesOf returns the values that have a valid step.
func seriesOf(steps, values []float64) source.Series {
	var points source.Series
	for i, step := range steps {
		if step >= 0 && step <= 1<<53 {
			points = append(points, source.Point{Step: int(step), Value: values[i]})
		}
	}
	return source.AveragedSeries(points)
}
