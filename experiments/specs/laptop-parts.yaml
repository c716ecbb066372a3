# What each part of the `laptop` preset is worth: every variant takes one away. docs/scores.md has the results.
# 16 runs of 800k steps.
format: 1
name: laptop-parts
base: {preset: laptop, env: starpilot, steps: 800k, eval-every: 200k}
variants:
  laptop: {}
  small-net: {net: small}
  no-context: {net: pooled}
  gamma-0.99: {gamma: 0.99}
  one-step: {multi-step: 1}
  no-layer-norm: {layer-norm: false}
  adam: {optimizer: adam}
  constant-rate: {learning-rate-schedule: constant}
seeds: [1, 2]
