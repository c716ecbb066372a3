package nn

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/nlpodyssey/safetensors"
)

// Export writes a flat vector as safetensors in PyTorch's conventions: convolutions are out × in ×
// height × width, and a linear layer expects its image flattened channels first.
func (n *Network) Export(w io.Writer, flat []float32) error {
	views := map[string]safetensors.TensorView{}
	for _, t := range n.Tensors {
		data := make([]byte, 0, 4*t.Size)
		t.walk(t.Offset, t.order, func(i int) {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(flat[i]))
		})
		view, err := safetensors.NewTensorView(safetensors.F32, t.exportShape(), data)
		if err != nil {
			return err
		}
		views[t.Name] = view
	}
	return safetensors.SerializeToWriter(views, map[string]string{"format": "pt", "dqn_format": "1", "net": n.Name}, w)
}

// Import reads what Export wrote.
func (n *Network) Import(file []byte) ([]float32, error) {
	flat := make([]float32, n.Size)
	return flat, n.read(file, flat, func(Tensor) bool { return false })
}

// Adopt reads into a flat vector what another network exported. The two must be alike, but for auxiliary layers
// and injected heads that are not yet in use. Where the file lacks those, the vector keeps its values.
func (n *Network) Adopt(file []byte, flat []float32) error {
	views, err := safetensors.Deserialize(file)
	if err != nil {
		return err
	}
	var theirs []string
	fits := true
	for _, name := range slices.Sorted(slices.Values(views.Names())) {
		view, _ := views.Tensor(name)
		own := slices.ContainsFunc(n.Tensors, func(t Tensor) bool { return t.Name == name })
		essential := strings.HasPrefix(name, "trunk.") || strings.HasPrefix(name, "head.") || strings.HasPrefix(name, "observations.")
		if name == injectedName && !own && binary.LittleEndian.Uint32(view.Data()) != 0 {
			return errors.New("the weights have had a plasticity injection, so this run needs --inject-at too")
		}
		fits = fits && (own || !essential)
		if layer, ok := strings.CutSuffix(name, ".weight"); ok {
			theirs = append(theirs, fmt.Sprint(layer, " ", view.Shape()))
		}
	}
	err = n.read(file, flat, func(t Tensor) bool { return n.Layers[t.Layer].Part != Main || t.Name == injectedName })
	if err == nil && !fits {
		err = errors.New("the weights have tensors that this net lacks")
	}
	if err != nil {
		return fmt.Errorf("%w; their layers are %s", err, strings.Join(theirs, ", "))
	}
	return nil
}

func (n *Network) read(file []byte, flat []float32, optional func(Tensor) bool) error {
	views, err := safetensors.Deserialize(file)
	if err != nil {
		return err
	}
	for _, t := range n.Tensors {
		view, ok := views.Tensor(t.Name)
		if !ok && optional(t) {
			continue
		}
		if shape := t.exportShape(); !ok || view.DType() != safetensors.F32 || !slices.Equal(view.Shape(), shape) {
			return fmt.Errorf("the weights have no float32 tensor %s of shape %v", t.Name, shape)
		}
		data := view.Data()
		t.walk(t.Offset, t.order, func(i int) {
			flat[i], data = math.Float32frombits(binary.LittleEndian.Uint32(data)), data[4:]
		})
	}
	return nil
}

func (t Tensor) exportShape() []uint64 {
	shape := make([]uint64, len(t.shape))
	for i, size := range t.shape {
		shape[i] = uint64(size)
	}
	return shape
}
