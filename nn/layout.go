package nn

import "github.com/dqn/dqn/tensor"

// layout relates how a tensor is stored to how PyTorch holds it: permute the stored dimensions into
// the given order, and reshape the result to shape.
type layout struct{ stored, order, shape []int }

// plain is the layout of a tensor that is stored as PyTorch stores it.
func plain(shape ...int) layout {
	order := make([]int, len(shape))
	for i := range order {
		order[i] = i
	}
	return layout{shape, order, shape}
}

// filters is the layout of a convolution's weights, which PyTorch holds as out × in × height × width.
func filters(out, height, width, in int) layout {
	return layout{[]int{out, height, width, in}, []int{0, 3, 1, 2}, []int{out, in, height, width}}
}

// matrix is the layout of a linear layer's weights. In PyTorch it reads an image flattened channels first.
func matrix(out, height, width, in int) layout {
	l := filters(out, height, width, in)
	l.shape = []int{out, in * height * width}
	return l
}

// walk visits the places of some stored values: from a first, along each of some dimensions, the last fastest.
// Along l.order, those are all the values, in the order in which PyTorch holds them.
func (l layout) walk(first int, dims []int, visit func(place int)) {
	if len(dims) == 0 {
		visit(first)
		return
	}
	count, stride := l.stored[dims[0]], tensor.Size(l.stored[dims[0]+1:])
	if len(dims) == 1 { // without a further call of walk for each value
		for i := range count {
			visit(first + i*stride)
		}
		return
	}
	for i := range count {
		l.walk(first+i*stride, dims[1:], visit)
	}
}
