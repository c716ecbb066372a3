package logging

import (
	"encoding/json"
	"math"
)

// Number is a measurement that may be undefined, in which case JSON has null. The zero value is
// undefined, so a field that nobody set can never pass for 0.
type Number struct {
	value   float64
	defined bool
}

// Num returns x as a Number, which is undefined unless x is finite.
func Num(x float64) Number {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return Number{}
	}
	return Number{x, true}
}

// Float returns the value, or NaN if there is none.
func (n Number) Float() float64 {
	if !n.defined {
		return math.NaN()
	}
	return n.value
}

// MarshalJSON implements [json.Marshaler].
func (n Number) MarshalJSON() ([]byte, error) {
	if !n.defined {
		return []byte("null"), nil
	}
	return json.Marshal(n.value)
}

// UnmarshalJSON implements [json.Unmarshaler].
func (n *Number) UnmarshalJSON(data []byte) error {
	x := math.NaN() // which null leaves in place
	err := json.Unmarshal(data, &x)
	*n = Num(x)
	return err
}
