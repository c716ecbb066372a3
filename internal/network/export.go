package network

import (
	"encoding/binary"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/nlpodyssey/safetensors"
)

// Export writes a flat vector as safetensors in PyTorch's conventions: convolutions are out × in ×
// height × width, and a linear layer expects its image flattened channels first.
func (n *Network) Export(w io.Writer, flat []float32) error {
	views := map[string]safetensors.TensorView{}
	for _, t := range n.Tensors {
		data := make([]byte, 0, 4*t.Size)
		for i := range t.exportOrder() {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(flat[i]))
		}
		view, err := safetensors.NewTensorView(safetensors.F32, n.exportShape(t), data)
		if err != nil {
			return err
		}
		views[t.Name] = view
	}
	return safetensors.SerializeToWriter(views, map[string]string{"format": "pt", "dqn_format": "1", "net": n.Net}, w)
}

// Import reads what Export wrote.
func (n *Network) Import(file []byte) ([]float32, error) {
	views, err := safetensors.Deserialize(file)
	if err != nil {
		return nil, err
	}
	flat := make([]float32, n.Size)
	for _, t := range n.Tensors {
		view, ok := views.Tensor(t.Name)
		if shape := n.exportShape(t); !ok || view.DType() != safetensors.F32 || !slices.Equal(view.Shape(), shape) {
			return nil, fmt.Errorf("the weights have no float32 tensor %s of shape %v", t.Name, shape)
		}
		data := view.Data()
		for i := range t.exportOrder() {
			flat[i], data = math.Float32frombits(binary.LittleEndian.Uint32(data)), data[4:]
		}
	}
	return flat, nil
}

func (n *Network) exportShape(t Tensor) []uint64 {
	out := uint64(t.shape[0])
	switch {
	case len(t.shape) == 1:
		return []uint64{out}
	case n.Layers[t.Layer].linear:
		return []uint64{out, uint64(t.Size) / out}
	}
	return []uint64{out, uint64(t.shape[3]), uint64(t.shape[1]), uint64(t.shape[2])}
}

// exportOrder yields the tensor's places in the flat vector, in the order that PyTorch stores them.
func (t Tensor) exportOrder() iter.Seq[int] {
	row, channels := t.Size/t.shape[0], 1
	if len(t.shape) > 1 {
		channels = t.shape[3]
	}
	area := row / channels
	return func(yield func(int) bool) {
		for i := range t.Size {
			out, channel, position := i/row, i%row/area, i%area
			if !yield(t.Offset + out*row + position*channels + channel) {
				return
			}
		}
	}
}
