package kit

import (
	"github.com/dqn/dqn/agent"
	"github.com/dqn/dqn/internal/stats"
	"github.com/dqn/dqn/learner"
	"github.com/dqn/dqn/logging"
)

// Summary is the running Mean, Min, Max and Variance of the values that were given to its Add. Each is NaN
// while there are none.
type Summary = stats.Running

// Meter sums up, by field, what has been measured since the last train row. Its owner saves it as JSON, and
// clears it after each row.
type Meter map[string]Summary

// Add takes in a value, unless that is undefined.
func (m Meter) Add(field string, value float64) {
	if learner.Finite(value) {
		summary := m[field]
		summary.Add(value)
		m[field] = summary
	}
}

// AddEach takes in some values, one by one.
func (m Meter) AddEach(field string, values []float32) {
	summary := m[field]
	for _, value := range values {
		summary.Add(float64(value))
	}
	m[field] = summary
}

// AddMean takes in the mean of some values, as one value.
func (m Meter) AddMean(field string, values []float32) {
	m.Add(field, sum(values)/float64(len(values)))
}

// addTotal takes in some values by their total and their count. That keeps only the field's mean right.
func (m Meter) addTotal(field string, total, count float64) {
	if count > 0 {
		summary := m[field]
		summary.Count += count
		summary.Center += (total - count*summary.Center) / summary.Count
		m[field] = summary
	}
}

func sum(values []float32) (total float64) {
	for _, value := range values {
		total += float64(value)
	}
	return total
}

// Mean returns a field's mean, which is null if it was not measured.
func (m Meter) Mean(field string) logging.Number { return logging.Num(m[field].Mean()) }

// Report puts the means of some fields into a row's Extra.
func (m Meter) Report(row *logging.Train, fields []agent.Field) {
	if row.Extra == nil {
		row.Extra = logging.Fields{}
	}
	for _, field := range fields {
		row.Extra[field.Name] = m.Mean(field.Name)
	}
}
