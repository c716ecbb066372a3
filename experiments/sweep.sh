#!/bin/sh
# The multi-step study as a plain loop, one run after another, to copy and change:
#
#   GAMES="bigfish starpilot" MULTI_STEPS="1 3" SEEDS="1 2 3" experiments/sweep.sh runs/loop --steps 200k
#
# Flags after the folder go to every new run. Run again, it finishes what is unfinished. Unlike
# `dqn sweep` it does not notice that the flags have changed: use another folder for other flags.
set -u
out=${1:?usage: sweep.sh FOLDER [FLAGS]}
shift
dqn=${DQN:-dqn}
trap 'exit 130' INT

status=0
for seed in ${SEEDS:-1 2 3}; do
  for game in ${GAMES:-bigfish starpilot}; do
    for n in ${MULTI_STEPS:-1 3}; do
      run=$out/$game-n$n-seed$seed
      if [ -e "$run/run.json" ]; then
        "$dqn" resume "$run" || status=1
      else
        "$dqn" "$@" --env "$game" --multi-step "$n" --seed "$seed" --out "$run" || status=1
      fi
    done
  done
done
exit "$status"
