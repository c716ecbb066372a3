# The level-replay study under the published protocol, on all 16 games.
# 240 runs of 25M steps.
format: 1
name: level-replay-paper
base: {preset: paper}
grid:
  env: [procgen]
variants:
  uniform: {level-sampler: uniform}
  value-l1: {level-sampler: plr, plr-score: value-l1}
  positive-value-loss: {level-sampler: plr, plr-score: positive-value-loss}
seeds: [1, 2, 3, 4, 5]
# Add your partition and account. A run that outlasts the time limit is requeued.
slurm: {gpus: 1, cpus: 8, mem: 24G, time: "12:00:00"}
