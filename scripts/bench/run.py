"""Times dqn and its peers in turn, end to end, and prints a Markdown table of the medians.

Run it with a Python that has the peers' packages, and with DQN_RUNTIME set: `make bench` does both.
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import NamedTuple

HERE = Path(__file__).parent
QUIET = "--eval-every 0 --final-episodes 0 --plasticity-every 0 --checkpoint-every 0"
# These hold dqn's kernels, libtorch's, oneDNN's and MKL's to AVX2.
AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
}


class Case(NamedTuple):
    flags: str
    warmup: int
    window: int  # steps; the first window of learning is not timed
    timed: int = 3  # windows


class Result(NamedTuple):
    rate: float
    peak_bytes: int


CASES = {
    "paper": Case("--preset paper", 1024, 128),
    "nature": Case("--preset quick --net nature --dueling=false", 4096, 1280),
    "laptop": Case("--preset laptop", 4096, 3200),
    # Stable-Baselines3 has no double DQN.
    "pong": Case("--env atari:pong --double=false", 1024, 512),
    "replay": Case("--preset quick", 100_000, 4000),
    # The published minibatch, from a rollout an eighth as long: the same work for each step.
    "ppo": Case("--agent ppo --preset paper --rollout 32 --minibatches 1", 0, 2048, timed=1),
    "cartpole": Case("--agent ppo --env gym:CartPole-v1", 0, 10_240),
    # At the settings that Stable-Baselines3 has by default.
    "sac": Case("--env gym:Pendulum-v1 --learning-rate 3e-4", 300, 300),
}


def launch(command: list[str]) -> tuple[str, int]:
    """Return a command's output, and the peak memory of the largest of its processes."""
    env = {**os.environ, "PYTHONPATH": str(HERE.parent / "reference")}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        process = subprocess.Popen(command, stdout=out, stderr=errors, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        out.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{' '.join(command)[:200]} failed:\n{errors.read()}")
        return out.read(), usage.ru_maxrss * 1024


class Bench:
    def __init__(self, args: argparse.Namespace, name: str) -> None:
        self.name, self.case, self.dqn, self.threads = name, CASES[name], args.dqn, args.threads
        self.gpu = args.device != "cpu"
        self.window = self.case.window * (40 if self.gpu else 1)
        machine = f"--device {args.device} --threads {args.threads}"
        self.common = f"{self.case.flags} {QUIET} {machine}"
        self.settings = launch([self.dqn, *self.flags(self.case.warmup), "--print-config"])[0]

    def flags(self, warmup: int, extra: str = "") -> list[str]:
        clock = f"--steps {warmup + (1 + self.case.timed) * self.window}"
        if warmup:
            clock += f" --warmup-steps {warmup}"
        return f"{self.common} {clock} --log-every {self.window} {extra}".split()

    def ours(self, extra: str = "", warmup: int = 0) -> Result:
        with tempfile.TemporaryDirectory() as out:
            flags = self.flags(warmup or self.case.warmup, extra)
            _, peak_bytes = launch([self.dqn, *flags, "--out", out])
            lines = Path(out, "metrics.jsonl").read_text().splitlines()
        rows = [row for row in map(json.loads, lines) if row["type"] == "perf"]
        first, last = rows[-1 - self.case.timed], rows[-1]
        return Result((last["step"] - first["step"]) / (last["time"] - first["time"]), peak_bytes)

    def processes(self) -> Result:
        """Return the sum over runs of one thread each, all at once."""
        with ThreadPoolExecutor(self.threads) as pool:
            rates, peaks = zip(*pool.map(self.ours, ["--threads 1"] * self.threads))
        return Result(sum(rates), sum(peaks))

    def peer(self, script: str, *variant: str) -> Result:
        out, peak = launch([sys.executable, "-B", str(HERE / script), self.settings, *variant])
        return Result(float(out.split()[-1]), peak)

    def trainers(self) -> dict[str, Callable[[], Result]]:
        if self.name == "replay":
            return {
                "dqn, 100k": lambda: self.ours("--replay-capacity 100k"),
                "dqn, 1M": lambda: self.ours("--replay-capacity 1M", 1_000_000),
            }
        if self.name == "pong":
            return {
                "dqn": self.ours,
                "Stable-Baselines3": lambda: self.peer("sb3.py"),
                "Stable-Baselines3, subprocesses": lambda: self.peer("sb3.py", "subprocesses"),
            }
        if self.name == "ppo":
            return {"dqn": self.ours, "PyTorch, plain": lambda: self.peer("pytorch_ppo.py")}
        if self.name in ("cartpole", "sac"):
            return {"dqn": self.ours, "Stable-Baselines3": lambda: self.peer("sb3.py")}
        trainers: dict[str, Callable[[], Result]] = {"dqn": self.ours}
        if self.gpu:
            trainers["dqn, no overlap"] = lambda: self.ours("--serial-updates")
            trainers["dqn, no graphs"] = lambda: self.ours("--cuda-graphs=false")
        else:
            trainers["dqn, a process a core"] = self.processes
        return trainers | {
            "PyTorch, plain": lambda: self.peer("pytorch_dqn.py"),
            "PyTorch, channels-last": lambda: self.peer("pytorch_dqn.py", "channels-last"),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    with_peers = [name for name in CASES if name != "replay"]
    parser.add_argument("cases", nargs="*", default=with_peers, help=", ".join(CASES))
    parser.add_argument("--dqn", default="bin/dqn")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--avx2", action="store_true", help="hold every trainer to AVX2")
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    if args.avx2:
        os.environ.update(AVX2)

    peak = float(launch([sys.executable, str(HERE / "peak.py"), args.device, str(args.threads)])[0])
    print(f"{args.device}, {args.threads} threads; matrix-multiply peak {peak:.0f} GFLOP/s\n")
    print("| case | trainer | steps/s | range | first ÷ this | peak memory |")
    print("|---|---|---|---|---|---|")
    for name in args.cases:
        bench = Bench(args, name)
        rounds = [[run() for run in bench.trainers().values()] for _ in range(args.repeats)]
        ours = median(results[0].rate for results in rounds)
        for trainer, results in zip(bench.trainers(), zip(*rounds)):
            rates, peaks = zip(*results)
            rate, memory = median(rates), median(peaks) / 1e9
            print(
                f"| {name} | {trainer} | {rate:.4g} | {min(rates):.4g}–{max(rates):.4g} | "
                f"{ours / rate:.2f} | {memory:.1f} GB |",
                flush=True,
            )


if __name__ == "__main__":
    main()
