package learner

import (
	"os"
	"strconv"
)

func tuned(name string, n int) int {
	if v, err := strconv.Atoi(os.Getenv(name)); err == nil {
		return v
	}
	return n
}
