"""Records what a release stores, for the tests of the migrations: record.py BINARY REVISION

It writes REVISION.tar.xz, which must never be made anew by a later build. The archive holds:

    runs/NAME           runs, finished or stopped
    sweep, sweep.yaml   a sweep with two finished runs, a stopped one and one that has not begun
    said/               the release's own reports, evaluations, and logs of resumed runs

Every file is as the release wrote it, but for the tensors' values, which thin() mostly zeroes.
"""

import hashlib
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# A run is stopped after its evaluation at step 200, which is between two train rows.
SHORT = (
    "--steps 400 --num-envs 4 --max-episode-steps 50 --log-every 140 --plasticity-every 0 "
    "--eval-every 200 --eval-episodes 1 --final-episodes 2 --threads 1"
)
REPLAY = f"{SHORT} --warmup-steps 80 --batch-size 8 --train-every 8 --target-every 64"
PROCGEN = f"{REPLAY} --env starpilot --num-levels 3"
REMEDIES = (
    f"{PROCGEN} --level-sampler plr --reset-every 160 --per --augment auto --augment-every 48 "
    "--reward scale"
)
CARTPOLE = f"{REPLAY} --env gym:CartPole-v1"
SPEC = """grid: {multi-step: [1, 3]}
seeds: [1, 2]
base: {env: starpilot, steps: 400, num-envs: 4, max-episode-steps: 50, log-every: 140,
  plasticity-every: 0, eval-every: 200, eval-episodes: 1, final-episodes: 2, threads: 1,
  warmup-steps: 80, batch-size: 8, train-every: 8, target-every: 64}
"""


def dqn(command, stdout=os.devnull):
    with open(stdout, "w") as file:
        subprocess.run(["dqn", *command.split()], stdout=file, check=True)


def interrupt(command, console):
    """Presses Ctrl-C when a file that matches console shows the evaluation at step 200."""
    with open("console.txt", "w") as file:
        process = subprocess.Popen(["dqn", *command.split()], stdout=file, stderr=file)
    while process.poll() is None:
        if any("\nstep 200 " in path.read_text() for path in Path().glob(console)):
            process.send_signal(signal.SIGINT)
            break
        time.sleep(0.002)
    if process.wait() != 128 + signal.SIGINT:
        sys.exit(f"dqn {command} was not interrupted:\n{Path('console.txt').read_text()}")


def finish(name, command):
    dqn(f"{command} --out runs/{name}")


def stop(name, command):
    interrupt(f"{command} --out runs/{name}-stopped", "console.txt")


def train_eec39fe():
    finish("remedies", REMEDIES)
    stop("remedies", f"{REMEDIES} --seed 2")
    stop("rainbow", f"{PROCGEN} --preset rainbow --c51-atoms 5 --explore epsilon-z")
    finish("cartpole", CARTPOLE)
    stop("cartpole", f"{CARTPOLE} --seed 2")
    finish("extended", f"{PROCGEN} --steps 200")
    dqn("resume runs/extended --steps 300")


def train_c67a92f():
    narrow = "--head-width 8"
    finish("remedies", f"{REMEDIES} {narrow} --keep-checkpoints 120")
    stop("remedies", f"{REMEDIES} {narrow} --seed 2")
    finish("branch", "branch runs/remedies --at 120 --multi-step 5")
    stop("branch", "branch runs/remedies --at 120 --explore epsilon-z --continual-backprop 0.01")
    finish("transfer", f"{REMEDIES} {narrow} --init-from runs/remedies")
    finish("cartpole", f"{CARTPOLE} --mlp-width 8")
    stop("cartpole", f"{CARTPOLE} --mlp-width 8 --seed 2")
    falling = f"{PROCGEN} {narrow} --learning-rate-schedule linear --kernels fast"
    finish("falling", falling)
    finish("extended", f"{falling} --steps 200")
    dqn("resume runs/extended --steps 300")
    stop("laptop", f"{PROCGEN} {narrow} --preset laptop --reset-at 160,320")
    stop("auxiliary", f"{PROCGEN} {narrow} --auxiliary spr,inverse-dynamics --spr-steps 2")
    stop("atari100k", f"{REPLAY} {narrow} --env atari:pong --preset atari100k")
    rollouts = f"{SHORT} {narrow} --env starpilot --rollout 16 --epochs 1 --minibatches 2"
    stop("pqn", f"{rollouts} --agent pqn")
    stop("ppo", f"{rollouts} --agent ppo")
    stop("sac", f"{REPLAY} --agent sac --env gym:Pendulum-v1 --mlp-width 8")


def thin(path):
    """Keeps four units of each hidden layer, to 16 bits, so that megabytes pack into kilobytes."""
    old = path.read_bytes()
    start = 8 + int.from_bytes(old[:8], "little")
    new = bytearray(old[:start].ljust(len(old), b"\0"))
    for name, tensor in json.loads(old[8:start]).items():
        if name == "__metadata__":
            continue
        rows, columns, *window = [*tensor["shape"], 1, 1]
        row_size = columns * math.prod(window)
        kept_size = min(columns, max(4, columns // 32)) * math.prod(window)
        for row in range(rows if "output" in name else min(rows, 4)):
            first = start + tensor["data_offsets"][0] + 4 * row * row_size
            for at in range(first, first + 4 * kept_size, 4):
                new[at + 2 : at + 4] = old[at + 2 : at + 4]
    path.write_bytes(new)
    sums = path.with_name("SHA256SUMS")
    old_sum, new_sum = (f"{hashlib.sha256(data).hexdigest()}  {path.name}" for data in (old, new))
    sums.write_text(sums.read_text().replace(old_sum, new_sum))


def ask():
    """Stores what the release itself makes of the runs."""
    os.mkdir("said")
    for folder in ("runs", "sweep"):
        dqn(f"report {folder} --format json --resamples 100", f"said/{folder}.json")
    for name in os.listdir("runs"):
        dqn(f"eval runs/{name} --split test --episodes 1 --trajectories said/{name}.eval.jsonl")
        if name.endswith("-stopped"):
            shutil.copytree(f"runs/{name}", f"resumed/{name}", symlinks=True)
            dqn(f"resume resumed/{name}")
            shutil.copy(f"resumed/{name}/metrics.jsonl", f"said/{name}.resumed.jsonl")


def main():
    binary, revision = Path(sys.argv[1]).resolve(), sys.argv[2]
    archive = Path(__file__).resolve().with_name(f"{revision}.tar.xz")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.symlink(binary, "dqn")
        # A sweep stores absolute paths, which Go builds on PWD. This one names no machine's folder.
        os.environ.update(PATH=f"{folder}:{os.environ['PATH']}", PWD="/proc/self/cwd")
        {"eec39fe": train_eec39fe, "c67a92f": train_c67a92f}[revision]()
        Path("sweep.yaml").write_text(SPEC)
        interrupt("sweep sweep.yaml --out sweep --jobs 1", "sweep/*seed=2*/console.log")
        for path in Path().rglob("*.safetensors"):
            thin(path)
        ask()
        tar = ["tar", "--owner=0", "--group=0", "--numeric-owner", "--sort=name", "-I", "xz -9"]
        subprocess.run([*tar, "-cf", archive, "runs", "sweep", "sweep.yaml", "said"], check=True)


if __name__ == "__main__":
    main()
