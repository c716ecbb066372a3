package stats

// The metrics of a learning curve are those of SLM-Lab (Keng and Graesser). They take the strength of each
// evaluation, in order: its return minus a random policy's. A ratio whose denominator is not positive is NaN.

// Efficiency returns Σ(strength/cost) / Σ strength. A term of cost zero is left out of the first sum.
func Efficiency(strengths, costs []float64) float64 {
	total := 0.0
	for i, s := range strengths {
		if costs[i] != 0 {
			total += s / costs[i]
		}
	}
	return Ratio(total, sum(strengths))
}

// Stability returns 1 − Σ drops / Σ strength, where the second sum leaves out the last strength.
func Stability(strengths []float64) float64 {
	drops, total := 0.0, 0.0
	for i := range len(strengths) - 1 {
		drops += max(strengths[i]-strengths[i+1], 0)
		total += strengths[i]
	}
	return 1 - Ratio(drops, total)
}

// Consistency measures how well seeds agree. Given strengths by evaluation and then by seed, it takes
// each evaluation's mean and unbiased standard deviation across seeds, and returns
// 1 − 2·Σ deviations / Σ means. It is NaN for a single seed.
func Consistency(evaluations [][]float64) float64 {
	deviations, means := 0.0, 0.0
	for _, seeds := range evaluations {
		deviations += Std(seeds)
		means += Mean(seeds)
	}
	return 1 - 2*Ratio(deviations, means)
}
