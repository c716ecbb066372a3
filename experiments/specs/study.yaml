# The study of docs/study.md: multi-step returns, a reset and level replay, sized for two cores.
# 12 runs of 240k steps.
format: 1
name: study
base: {env: starpilot, steps: 240k, head: c51, target-every: 3200, eval-every: 24k, eval-episodes: 50}
variants:
  three-step: {}
  one-step: {multi-step: 1}
  reset: {reset-every: 120k}
  level-replay: {level-sampler: plr}
seeds: [1, 2, 3]
