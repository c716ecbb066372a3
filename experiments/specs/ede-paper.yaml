# The main result of Jiang, Kolter and Raileanu (2023): EDE against QR-DQN and DQN on all 16 games.
# 240 runs of 25M steps.
format: 1
name: ede-paper
grid:
  env: [procgen]
variants:
  ede: {preset: ede}
  qr-dqn: {preset: paper, head: qr, double: false}
  dqn: {preset: paper}
seeds: [1, 2, 3, 4, 5]
# Add your partition and account. A run that outlasts the time limit is requeued.
slurm: {gpus: 1, cpus: 8, mem: 24G, time: "12:00:00"}
