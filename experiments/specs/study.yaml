# The study of docs/scores.md: what multi-step returns, resets and level replay do to the `laptop` preset's test return.
# 40 runs of 500k steps.
format: 1
name: study
base: {preset: laptop, steps: 500k, eval-every: 100k}
grid: {env: [starpilot, fruitbot]}
variants:
  laptop: {}
  one-step: {multi-step: 1}
  resets: {reset-every: 150k, reset-until: 300k, reset-learning-rate: false}
  level-replay: {level-sampler: plr}
seeds: [1, 2, 3, 4, 5]
