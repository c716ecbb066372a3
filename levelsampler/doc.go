// Package levelsampler chooses the level of each training episode, and keeps statistics by level.
//
// A [Sampler] draws from a [Set] uniformly, in order, or by prioritized level replay (Jiang,
// Grefenstette and Rocktäschel 2021). Under every strategy it keeps the scores of the episodes that it
// is told of, so runs with and without level replay can be compared level by level.
package levelsampler
