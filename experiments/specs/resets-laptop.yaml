# Does redrawing the head, wholly or in part, or recycling dormant units keep the network learning?
# No reset comes in the last quarter, so that the final scores are of a head that has recovered.
# 24 runs of 1M steps.
format: 1
name: resets-laptop
base: {preset: quick, steps: 1M, num-levels: 200, plasticity-every: 50k}
grid:
  env: [bigfish, starpilot]
variants:
  plain: {}
  reset: &reset {reset-every: 250k, reset-until: 750k, eval-resets: true}
  shrink: {<<: *reset, reset-shrink: 0.8}
  redo: {reset-method: redo, reset-every: 50k, reset-until: 750k}
seeds: [1, 2, 3]
