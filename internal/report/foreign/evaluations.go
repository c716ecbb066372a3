package foreign

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"codeberg.org/sbinet/npyio/npy"

	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/internal/text/textfile"
)

// readEvaluations reads Stable-Baselines3's evaluations.npz, which holds the steps of the evaluations and each
// one's returns.
func readEvaluations(path string) (records []record, err error) {
	err = textfile.With(path, func(contents io.Reader) error {
		data, err := textfile.ReadAll(contents)
		if err != nil {
			return err
		}
		means, err := parseEvaluations(data)
		records = []record{{evaluations: &quantity{trace: means, name: "mean return", files: []string{path}}}}
		return err
	})
	return records, err
}

func parseEvaluations(data []byte) (*trace, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, fmt.Errorf("not an npz file, or one that is still being written: %w", err)
	}
	steps, stepsErr := readArray(archive, "timesteps.npy")
	returns, returnsErr := readArray(archive, "results.npy")
	if err := cmp.Or(stepsErr, returnsErr); err != nil {
		return nil, err
	}
	if len(steps) == 0 || len(returns)%len(steps) != 0 || !(slices.Min(steps) >= 0 && slices.Max(steps) <= maxStep) {
		return nil, errors.New("its results do not fit its timesteps")
	}
	means, episodes := &trace{}, len(returns)/len(steps)
	for i, step := range steps {
		means.add(int(step), stats.Mean(returns[i*episodes:(i+1)*episodes]))
	}
	return means, nil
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
