package tensor

import "fmt"

// Failure is an error with which a computation may panic. That abandons it, as a failed operation
// does, and whoever started it gets the error.
type Failure string

func (f Failure) Error() string { return string(f) }

// RequireColumn abandons the computation unless x has one value for each of some samples. Any other shape
// would broadcast, and could give wrong gradients without an error. The name says what x is.
func RequireColumn(x Tensor, samples int, name string) {
	if x == nil {
		panic(Failure(name + " is nil"))
	}
	if shape := x.Shape(); len(shape) != 2 || shape[0] != samples || shape[1] != 1 {
		panic(Failure(fmt.Sprintf("%s has shape %v, but must be a column with a row for each sample: [%d 1]", name, shape, samples)))
	}
}
