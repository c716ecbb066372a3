// Package experiments reads the spec of a sweep and expands it into runs.
//
// A spec is YAML, and every key is optional:
//
//	format: 1
//	name: multi-step
//	base: {steps: 1M}
//	grid: {env: [bigfish, starpilot], multi-step: [1, 3]}
//	variants: {plain: {}, resets: {reset-every: 250k}}
//	random: {trials: 8, learning-rate: {log-uniform: [1e-4, 1e-3]}}
//	seeds: [1, 2, 3]
//	halving: {at: [10%, 30%], keep: 1/3}
//	slurm: {partition: gpu, gpus: 1, time: "04:00:00"}
//
// Its runs are every combination of a seed, a trial, a variant and a point of the grid. With a key such as
// `branch-at: 500k` in place of halving, the variants take effect only at that step. The package
// does not know what a setting means: values keep their spelling, for the caller to check.
//
// The folder also holds the specs of some studies, and recipes for reading their logs;
// docs/sweeps.md describes both.
package experiments
