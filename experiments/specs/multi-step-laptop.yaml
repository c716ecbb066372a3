# Do longer returns help, and do they change the gap between training and test levels?
# 18 runs of 1M steps.
format: 1
name: multi-step-laptop
base: {preset: quick, steps: 1M, num-levels: 200}
grid:
  env: [bigfish, starpilot]
  multi-step: [1, 3, 10]
seeds: [1, 2, 3]
