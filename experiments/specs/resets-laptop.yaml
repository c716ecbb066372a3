# Does redrawing the head, wholly or in part, or recycling dormant units keep the network learning?
# No reset comes in the last quarter, so that the final scores are of a head that has recovered.
# 24 runs of 2M steps.
format: 1
name: resets-laptop
base: {preset: laptop, plasticity-every: 100k}
grid:
  env: [starpilot, fruitbot]
variants:
  plain: {}
  reset: &reset {reset-every: 500k, reset-until: 1.5M, eval-resets: true}
  shrink: {<<: *reset, reset-shrink: 0.8}
  redo: {reset-method: redo, reset-every: 100k, reset-until: 1.5M}
seeds: [1, 2, 3]
