# Do longer returns help, and do they change the gap between training and test levels?
# 18 runs of 2M steps.
format: 1
name: multi-step-laptop
base: {preset: laptop}
grid:
  env: [starpilot, fruitbot]
  multi-step: [1, 3, 8]
seeds: [1, 2, 3]
