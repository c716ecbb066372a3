# Does an agent lose starpilot while it learns bigfish from an empty replay, and does starpilot help it with bigfish?
# 6 runs of 800k steps. The fresh ones are half as long.
#
#   dqn report runs/forgetting --table forgetting
format: 1
base: {learning-rate-schedule: constant, epsilon-steps: 40k, eval-every: 100k}
variants:
  staged:
    stages:
      - {steps: 400k, env: starpilot}
      - {steps: 400k, env: bigfish, clear-replay: true}
  fresh: {env: bigfish, steps: 400k}
seeds: [1, 2, 3]
