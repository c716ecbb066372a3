package foreign

import (
	"archive/zip"
	"bytes"
	"errors"
	"io/fs"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/dqn/dqn/internal/report/source"
)

func TestEpisodesOfUnequalRunsShareSteps(t *testing.T) {
	var curves []source.Series
	for _, length := range []int{97, 101} {
		var episodes source.Series
		for step := length; step <= 100_000; step += length {
			episodes = append(episodes, source.Point{Step: step, Value: float64(step)})
		}
		curve, final, _ := windowed(episodes)
		if curves = append(curves, curve); final < 98_900 || final > 99_100 || curve.At(50_000) < 48_900 || curve.At(50_000) > 49_100 {
			t.Errorf("the last fiftieth has the mean %v, and the window before step 50,000 %v", final, curve.At(50_000))
		}
	}
	if shared := source.SharedSteps(curves); len(shared) != 50 {
		t.Errorf("they share %v", shared)
	}
}

func FuzzEvaluations(f *testing.F) {
	archive, err := zip.OpenReader("../testdata/others/sb3/CartPole-v1_1/evaluations.npz")
	if err != nil {
		f.Fatal(err)
	}
	defer archive.Close()
	steps, _ := fs.ReadFile(archive, "timesteps.npy")
	returns, _ := fs.ReadFile(archive, "results.npy")
	f.Add(steps, returns)
	f.Add(steps, returns[:len(returns)-8])
	f.Add(steps[:20], bytes.Replace(returns, []byte("<f8"), []byte("|O "), 1))
	f.Fuzz(func(t *testing.T, steps, returns []byte) {
		var file bytes.Buffer
		w := zip.NewWriter(&file)
		if err := errors.Join(w.AddFS(fstest.MapFS{"timesteps.npy": {Data: steps}, "results.npy": {Data: returns}}), w.Close()); err != nil {
			t.Fatal(err)
		}
		curve, _ := parseEvaluations(file.Bytes())
		if !slices.Equal(curve, source.SortedSeries(slices.Clone(curve))) || len(curve) > len(returns)/4 {
			t.Errorf("got %v", curve)
		}
	})
}
