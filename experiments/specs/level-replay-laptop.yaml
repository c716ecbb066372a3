# Does prioritized level replay do better on unseen levels than uniform choice?
# 18 runs of 1M steps.
format: 1
name: level-replay-laptop
base: {preset: quick, steps: 1M, num-levels: 200}
grid:
  env: [bigfish, starpilot]
variants:
  uniform: {level-sampler: uniform}
  value-l1: {level-sampler: plr, plr-score: value-l1}
  positive-value-loss: {level-sampler: plr, plr-score: positive-value-loss}
seeds: [1, 2, 3]
