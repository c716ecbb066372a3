//go:build libtorch && slow

package dqn_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/dqn/dqn/learner/testdata/pytorch"

	"github.com/dqn/dqn/internal/seed"
	"github.com/dqn/dqn/learner"
)

func TestPyTorchAgreesWhenRunAfresh(t *testing.T) {
	agreeWith(t, pytorch.Afresh[reference](t, "pytorch_updates.py", "dqn"))
}

func medians(_ int, fractions []float32) {
	for i := range fractions {
		fractions[i] = 0.5
	}
}

func TestPyTorchLoadsExportedWeights(t *testing.T) {
	for _, r := range references(t) {
		if r.Head == "c51" || r.Head == "hl-gauss" || r.Stack > 1 { // the script averages the atoms of one frame
			continue
		}
		l, net := r.open(t, 2)
		check(l.Restore(learner.NewState(net, seed.Seed(7).Stream)))
		must(l.Update(r.fill(l, 0)))
		var weights bytes.Buffer
		check(net.Export(&weights, must(l.State()).Online))
		observations, dir := pytorch.Images("frames", 4, net.Input.ObservationBytes()), t.TempDir()
		check(os.WriteFile(filepath.Join(dir, "weights"), weights.Bytes(), 0o666))
		check(os.WriteFile(filepath.Join(dir, "frames"), slices.Concat(observations...), 0o666))
		options := map[string]any{
			"net": r.Net, "shape": []int{1, r.Side, r.Side, 3}, "dueling": r.Dueling, "atoms": r.Atoms, "members": r.Members, "noisy": r.Noisy,
			"width": max(r.Width, 1), "head_width": r.HeadWidth, "layer_norm": r.LayerNorm, "spectral_norm": r.SpectralNorm,
		}
		if net.Implicit {
			options["first_cosine"] = r.FirstCosine
		}
		arguments := must(json.Marshal(options))

		var want []float64
		check(json.Unmarshal(pytorch.Run(t, "pytorch_values.py", filepath.Join(dir, "weights"), filepath.Join(dir, "frames"), string(arguments)), &want))
		q, _ := flatten(must(l.Values(observations, nil, medians)))
		pytorch.Agree(t, r.String(), q, want, tolerance)
	}
}
