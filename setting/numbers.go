package setting

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// MaxCount is the largest whole number that every JSON reader holds exactly.
const MaxCount = 1<<53 - 1

var (
	countPattern = regexp.MustCompile(`^([+-]?\d+(?:_\d+)*(?:\.\d+)?)(e[+-]?\d+|[kmg])?$`)
	// 50.000 is fifty to some, and fifty thousand to others.
	groupedDigits = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}([., ']\d{3})+$`)
	suffixes      = strings.NewReplacer("k", "e3", "m", "e6", "g", "e9", "_", "")
)

// ParseCount reads a whole number written as 25000000, 25M, 200k, 25e6 or 1_000_000. Its error
// completes a sentence about the text.
func ParseCount(text string, least, most int) (int, error) {
	text = Fold(text)
	if groupedDigits.MatchString(text) {
		return 0, errors.New("looks like a number with a thousands separator; write it as in 50000, 50_000 or 50k")
	}
	if !countPattern.MatchString(text) {
		return 0, errors.New("is not a whole number such as 3, 200k, 25M or 25e6")
	}
	x, _ := strconv.ParseFloat(suffixes.Replace(text), 64) // the pattern leaves only overflow, to infinity
	switch {
	case x < float64(least):
		return 0, fmt.Errorf("must be at least %d", least)
	case x > float64(most):
		return 0, fmt.Errorf("must be at most %d", most)
	case x != math.Trunc(x):
		return 0, errors.New("is not a whole number")
	}
	return int(x), nil
}

// ParseStep reads the number of a step, as an item of a [List].
func ParseStep(text string) (int, error) { return ParseCount(text, 1, MaxCount) }

// Int declares a whole number from least to most.
func (s *Set) Int(field *int, name, initial string, least, most int, help string) *Setting {
	return Var(s, field, name, initial, "N", help, func(text string) (int, error) { return ParseCount(text, least, most) })
}

// Steps declares a count of environment steps, which may be given as a percentage of the run. It is
// stored as the count, so extending a run does not move it.
func (s *Set) Steps(field *int, name, initial string, least int, help string) *Setting {
	return Var(s, field, name, initial, "STEPS", help, func(text string) (int, error) { return s.ParseSteps(text, least) })
}

// ParseSteps reads a count of steps, or a percentage of the run.
func (s *Set) ParseSteps(text string, least int) (int, error) {
	share, ok := strings.CutSuffix(text, "%")
	if !ok {
		return ParseCount(text, least, MaxCount)
	}
	percent, err := strconv.ParseFloat(strings.TrimSpace(share), 64)
	if err != nil || !(percent > 0 && percent <= 100) {
		return 0, errors.New("is not a percentage above 0 and up to 100")
	}
	return max(int(percent*float64(s.RunSteps())/100), 1), nil
}

// Interval is a period in steps or in time. With neither, it is off.
type Interval struct {
	Steps int
	Time  time.Duration
}

// Interval declares a period that is given in steps or in time.
func (s *Set) Interval(field *Interval, name, initial, help string) *Setting {
	parse := func(text string) (Interval, error) {
		// A time goes first: 15m is minutes, and 15M is steps.
		if d, err := time.ParseDuration(strings.Replace(text, "min", "m", 1)); err == nil && d >= 0 {
			return Interval{Time: d}, nil
		}
		steps, err := s.ParseSteps(text, 0)
		if err != nil {
			err = errors.New("is neither a count of steps such as 2M nor a time such as 15m")
		}
		return Interval{Steps: steps}, err
	}
	return s.add(name, initial, "STEPS|TIME", help, bind(field, parse, func(i Interval) any {
		if i.Time > 0 {
			return i.Time.String()
		}
		return i.Steps
	}))
}

// Range is a range of real numbers, with words for it.
type Range struct {
	holds func(float64) bool
	words string
}

// The ranges that come up often.
var (
	Positive       = Above(0)
	NonNegative    = Range{func(x float64) bool { return x >= 0 }, "at least 0"}
	AboveZeroToOne = Range{func(x float64) bool { return x > 0 && x <= 1 }, "above 0 and at most 1"}
	ZeroToBelowOne = Range{func(x float64) bool { return x >= 0 && x < 1 }, "at least 0 and below 1"}
)

// Above returns the numbers above low.
func Above(low float64) Range {
	return Range{func(x float64) bool { return x > low }, fmt.Sprintf("above %g", low)}
}

// Between returns the numbers from low to high, both included.
func Between(low, high float64) Range {
	return Range{func(x float64) bool { return x >= low && x <= high }, fmt.Sprintf("from %g to %g", low, high)}
}

// Float declares a finite number within a range.
func (s *Set) Float(field *float64, name, initial string, within Range, help string) *Setting {
	return Var(s, field, name, initial, "X", help, func(text string) (float64, error) {
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return 0, errors.New("is not a number such as 0.99 or 5e-4")
		}
		if !within.holds(x) {
			return 0, errors.New("must be " + within.words)
		}
		return x, nil
	})
}
