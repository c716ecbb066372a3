package nn

import (
	"bytes"
	"slices"
	"testing"
)

func TestATensorOfAnyShapeIsExportedInPyTorchsOrder(t *testing.T) {
	for name, c := range map[string]struct {
		layout
		want []int
	}{
		"a vector":                      {plain(3), []int{0, 1, 2}},
		"a matrix, as a GRU has":        {plain(2, 3), []int{0, 1, 2, 3, 4, 5}},
		"three dimensions":              {plain(2, 1, 2), []int{0, 1, 2, 3}},
		"two filters of 1×2, of 2 deep": {filters(2, 1, 2, 2), []int{0, 2, 1, 3, 4, 6, 5, 7}},
	} {
		var got []int
		c.walk(0, c.order, func(place int) { got = append(got, place) })
		if !slices.Equal(got, c.want) {
			t.Errorf("%s is in the order %v", name, got)
		}
		size := len(c.want)
		net, flat := Network{Tensors: []Tensor{{Name: "t", Size: size, layout: c.layout}}, Size: size}, []float32{1, 2, 3, 4, 5, 6, 7, 8}[:size]
		var file bytes.Buffer
		if err := net.Export(&file, flat); err != nil {
			t.Fatal(err)
		}
		if got, err := net.Import(file.Bytes()); err != nil || !slices.Equal(got, flat) {
			t.Errorf("%s came back as %v, %v", name, got, err)
		}
	}
}
