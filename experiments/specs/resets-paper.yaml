# The reset study under the published protocol, on all 16 games. Every variant draws its head in
# the same way, at the start and at a reset, so only the resets differ.
# 320 runs of 25M steps.
format: 1
name: resets-paper
base: {preset: paper, plasticity-every: 500k}
grid:
  env: [procgen]
variants:
  plain: {}
  reset: &reset {reset-every: 5M, reset-until: 20M, eval-resets: true}
  shrink: {<<: *reset, reset-shrink: 0.8}
  redo: {reset-method: redo, reset-every: 500k, reset-until: 20M}
seeds: [1, 2, 3, 4, 5]
# Add your partition and account. A run that outlasts the time limit is requeued.
slurm: {gpus: 1, cpus: 8, mem: 24G, time: "12:00:00"}
