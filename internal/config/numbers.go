package config

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	maxCount = 1<<53 - 1 // the largest that every JSON reader holds exactly
	maxBatch = 1 << 16
)

var (
	countPattern = regexp.MustCompile(`^([+-]?\d+(?:_\d+)*(?:\.\d+)?)(e[+-]?\d+|[kmg])?$`)
	suffixes     = strings.NewReplacer("k", "e3", "m", "e6", "g", "e9", "_", "")
)

// ParseCount reads a whole number written as 25000000, 25M, 200k, 25e6 or 1_000_000. Its error
// completes a sentence about the text.
func ParseCount(text string, least, most int) (int, error) {
	text = strings.ToLower(strings.TrimSpace(text))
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

func count(field *int, least, most int) value {
	return bind(field, "N", func(text string) (int, error) { return ParseCount(text, least, most) })
}

// period is a count of steps, which may be given as a percentage of --steps. It is stored as the
// count, so extending a run does not move it.
func (c *Config) period(field *int, least int) value {
	return bind(field, "STEPS", func(text string) (int, error) { return c.parseSteps(text, least) })
}

func (c *Config) parseSteps(text string, least int) (int, error) {
	share, ok := strings.CutSuffix(text, "%")
	if !ok {
		return ParseCount(text, least, maxCount)
	}
	percent, err := strconv.ParseFloat(strings.TrimSpace(share), 64)
	if err != nil || !(percent > 0 && percent <= 100) {
		return 0, errors.New("is not a percentage above 0 and up to 100")
	}
	return max(int(percent*float64(c.Steps)/100), 1), nil
}

// Interval is a period in steps or in time. With neither, it is off.
type Interval struct {
	Steps int
	Time  time.Duration
}

func (c *Config) interval(field *Interval) value {
	v := bind(field, "STEPS|TIME", func(text string) (Interval, error) {
		// A time goes first: 15m is minutes, and 15M is steps.
		if d, err := time.ParseDuration(strings.Replace(text, "min", "m", 1)); err == nil && d >= 0 {
			return Interval{Time: d}, nil
		}
		steps, err := c.parseSteps(text, 0)
		if err != nil {
			err = errors.New("is neither a count of steps such as 2M nor a time such as 15m")
		}
		return Interval{Steps: steps}, err
	})
	v.get = func() any {
		if field.Time > 0 {
			return field.Time.String()
		}
		return field.Steps
	}
	return v
}

// bounds is a range of real numbers, with words for it.
type bounds struct {
	holds func(float64) bool
	words string
}

var (
	positive       = bounds{func(x float64) bool { return x > 0 }, "above 0"}
	nonNegative    = bounds{func(x float64) bool { return x >= 0 }, "at least 0"}
	aboveOne       = bounds{func(x float64) bool { return x > 1 }, "above 1"}
	aboveZeroToOne = bounds{func(x float64) bool { return x > 0 && x <= 1 }, "above 0 and at most 1"}
	zeroToBelowOne = bounds{func(x float64) bool { return x >= 0 && x < 1 }, "at least 0 and below 1"}
)

func closed(low, high float64) bounds {
	return bounds{func(x float64) bool { return x >= low && x <= high }, fmt.Sprintf("from %g to %g", low, high)}
}

func number(field *float64, b bounds) value {
	return bind(field, "X", func(text string) (float64, error) {
		x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
		if err != nil || math.IsNaN(x) || math.IsInf(x, 0) {
			return 0, errors.New("is not a number such as 0.99 or 5e-4")
		}
		if !b.holds(x) {
			return 0, errors.New("must be " + b.words)
		}
		return x, nil
	})
}
