# The multi-step study under the published protocol, on all 16 games.
# 320 runs of 25M steps.
format: 1
name: multi-step-paper
base: {preset: paper}
grid:
  env: [procgen]
  multi-step: [1, 3, 5, 10]
seeds: [1, 2, 3, 4, 5]
# Add your partition and account. A run that outlasts the time limit is requeued.
slurm: {gpus: 1, cpus: 8, mem: 24G, time: "12:00:00"}
