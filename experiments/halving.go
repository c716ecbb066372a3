package experiments

import (
	"strconv"
	"strings"

	"github.com/dqn/dqn/internal/text/yamlfile"
)

// Halving is successive halving (Jamieson and Talwalkar 2016): runs pause at some steps, and at each only
// the best go on.
type Halving struct {
	At   []string // those steps as they were written, such as 200k or 10%
	Keep float64  // the share that goes on, above 0 and below 1
	Line int
}

func parseHalving(section entry) (*Halving, error) {
	list, err := keysOf(section)
	if err != nil || len(list) == 0 {
		return nil, err
	}
	h := &Halving{Keep: 0.5, Line: section.Line}
	err = readKeys(list, map[string]func(entry) error{
		"at":   storeIn(&h.At, yamlfile.Scalars),
		"keep": storeIn(&h.Keep, share),
	})
	if err == nil && len(h.At) == 0 {
		err = section.Errorf("needs at, the steps at which runs are compared, as in {at: [10%%, 30%%], keep: 1/3}")
	}
	return h, err
}

// share reads 0.25, 25% or 1/4.
func share(e entry) (float64, error) {
	above, below, isFraction := strings.Cut(strings.Replace(e.Value.Value, "%", "/100", 1), "/")
	if !isFraction {
		below = "1"
	}
	numerator, _ := strconv.ParseFloat(strings.TrimSpace(above), 64) // a fault gives 0, which is refused
	denominator, _ := strconv.ParseFloat(strings.TrimSpace(below), 64)
	if x := numerator / denominator; x > 0 && x < 1 {
		return x, nil
	}
	return 0, e.Errorf("must be a share above 0 and below 1, such as 1/3, 0.5 or 25%%")
}
