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
		means, err := parseEvaluations(file.Bytes())
		if err != nil {
			return
		}
		if curve := means.series(); !slices.Equal(curve, source.SortedSeries(slices.Clone(curve))) || len(curve) > len(returns)/4 {
			t.Errorf("got %v", curve)
		}
	})
}
