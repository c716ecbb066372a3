# Does prioritized level replay do better on unseen levels than uniform choice?
# 18 runs of 2M steps.
format: 1
name: level-replay-laptop
base: {preset: laptop}
grid:
  env: [starpilot, fruitbot]
variants:
  uniform: {level-sampler: uniform}
  value-l1: {level-sampler: plr, plr-score: value-l1}
  positive-value-loss: {level-sampler: plr, plr-score: positive-value-loss}
seeds: [1, 2, 3]
