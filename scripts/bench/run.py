"""Times dqn and its fastest peers in turn, end to end, and prints a Markdown table of the medians.

Each of a case's peers is tried once, and only the fastest is repeated. CASE:PEER tries no other.
Run it with a Python that has the peers' packages, and with DQN_RUNTIME set: `make bench` does both.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from functools import partial
from statistics import median
from typing import NamedTuple

from stopwatch import Result
from trainers import Dqn, run_peer, run_script

QUIET = "--eval-every 0 --final-episodes 0 --plasticity-every 0 --checkpoint-every 0"
# These hold dqn's kernels, libtorch's, oneDNN's, MKL's, XLA's and RLtools' to AVX2.
AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "XLA_FLAGS": "--xla_cpu_max_isa=AVX2",
    "RL_TOOLS_COMPILER": "g++ -mno-avx512f",
}
PYTORCH = ("pytorch", "pytorch-bf16", "pytorch-compiled", "pytorch-bf16-compiled")
SAC = "--env gym:Pendulum-v1 --learning-rate 3e-4 --warmup-steps 300"


class Case(NamedTuple):
    flags: str
    window: int  # steps between readings of the clock; the first window of learning is not timed
    peers: tuple[str, ...]


CASES = {
    "laptop": Case("--preset laptop --warmup-steps 4096", 3200, PYTORCH),
    "paper": Case("--preset paper --warmup-steps 1024", 128, PYTORCH),
    "nature": Case(
        "--preset quick --net nature --dueling=false --warmup-steps 4096", 1280, PYTORCH
    ),
    # Stable-Baselines3 has no double DQN.
    "pong": Case(
        "--env atari:pong --double=false --warmup-steps 1024", 256, ("sb3", "sb3-subprocesses")
    ),
    "cartpole": Case("--agent ppo --env gym:CartPole-v1", 10_240, ("sbx",)),
    # These have the default sizes of Stable-Baselines3, and then of RLtools.
    "sac": Case(SAC, 300, ("sbx", "rltools")),
    "small-sac": Case(f"{SAC} --mlp-width 64 --batch-size 100", 1000, ("sbx", "rltools")),
    # The published minibatch, from a rollout an eighth as long: the same work for each step.
    "ppo": Case("--agent ppo --preset paper --rollout 32 --minibatches 1", 2048, PYTORCH),
    # These show what a full replay costs, and run only when they are named.
    "replay-100k": Case("--preset quick --replay-capacity 100k --warmup-steps 100k", 4000, ()),
    "replay-1M": Case("--preset quick --replay-capacity 1M --warmup-steps 1M", 4000, ()),
}


class Peaks(NamedTuple):
    """The device's best rates, in FLOP/s. That of bf16 is 0 where it has no such products."""

    float32: float
    bf16: float


def our_trainers(args: argparse.Namespace, flags: str) -> dict[str, Callable[[], Result]]:
    dqn = Dqn(args.dqn, f"{flags} {args.flags}", args.seconds)
    trainers: dict[str, Callable[[], Result]] = {"dqn": dqn.run}
    if args.device == "cpu":
        trainers["dqn, a process a core"] = partial(dqn.run_processes, args.threads)
    else:
        trainers["dqn, no overlap"] = partial(dqn.run, "--serial-updates")
        trainers["dqn, no graphs"] = partial(dqn.run, "--cuda-graphs=false")
    if args.baseline:
        trainers["baseline"] = Dqn(
            args.baseline, f"{flags} {args.baseline_flags}", args.seconds
        ).run
    return trainers


def time_case(args: argparse.Namespace, name: str, peers: list[str], peaks: Peaks) -> None:
    case = CASES[name]
    # No run gets to its end: each is stopped once it has been timed.
    flags = f"{case.flags} {QUIET} --steps 100M --log-every {case.window}"
    flags += f" --device {args.device} --threads {args.threads}"
    settings = Dqn(args.dqn, flags, args.seconds).settings()

    trainers = our_trainers(args, flags)
    results = {trainer: [run()] for trainer, run in trainers.items()}
    results |= {peer: [run_peer(peer, settings, args.seconds)] for peer in peers}
    if peers:
        fastest = max(peers, key=lambda peer: results[peer][0].rate)
        trainers[fastest] = partial(run_peer, fastest, settings, args.seconds)
    for _ in range(args.repeats - 1):
        for trainer, run in trainers.items():
            results[trainer].append(run())
    print_rows(name, results, float(run_script("flop.py", settings)), peaks)


def print_rows(name: str, results: dict[str, list[Result]], step_flop: float, peaks: Peaks) -> None:
    ours = median(result.rate for result in results["dqn"])
    for trainer, runs in results.items():
        rates = [result.rate for result in runs]
        rate, memory = median(rates), median(result.peak_bytes for result in runs)
        spread = f"{min(rates):,.0f}–{max(rates):,.0f}" if len(runs) > 1 else "one run"
        shares = [f"{rate * step_flop / peak:.0%}" if peak else "" for peak in peaks]
        cells = [name, trainer, f"{rate:,.0f}", spread, f"{ours / rate:.2f}", *shares]
        print(f"| {' | '.join(cells)} | {memory / 1e6:,.0f} MB |", flush=True)


def choose_peers(choice: str, args: argparse.Namespace, peaks: Peaks) -> list[str]:
    name, _, named = choice.partition(":")
    if args.no_peers:
        return []
    if named:
        return [named]
    return [peer for peer in CASES[name].peers if peaks.bf16 or "bf16" not in peer]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "cases",
        nargs="*",
        metavar="CASE[:PEER]",
        default=[name for name, case in CASES.items() if case.peers],
        help="; ".join(" ".join([name, *case.peers]) for name, case in CASES.items()),
    )
    parser.add_argument("--dqn", default="bin/dqn", metavar="BINARY")
    parser.add_argument("--flags", default="", help="more for that dqn: --flags='--precision bf16'")
    parser.add_argument("--baseline", metavar="BINARY", help="time another dqn in the same rounds")
    parser.add_argument("--baseline-flags", default="", help="more for the baseline")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--device", default="cpu", choices=["cpu", "cuda"])
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--avx2", action="store_true", help="hold every trainer to AVX2")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=3, help="the least that a run is timed")
    args = parser.parse_args()
    for choice in args.cases:
        name, _, peer = choice.partition(":")
        if name not in CASES or peer not in ("", *CASES[name].peers):
            parser.error(f"there is no {choice}; --help lists each case, and then its peers")
    return args


def main() -> None:
    args = parse_arguments()
    if args.avx2:
        os.environ.update(AVX2)
    peaks = Peaks(*map(float, run_script("peak.py", args.device, str(args.threads)).split()))
    bf16 = f", and {peaks.bf16 / 1e9:.0f} in bf16" if peaks.bf16 else ""
    print(f"{args.device}, {args.threads} threads; peak {peaks.float32 / 1e9:.0f} GFLOP/s{bf16}\n")
    print("| case | trainer | steps/s | range | dqn ÷ this | of peak | of bf16 peak | memory |")
    print("|---|---|---|---|---|---|---|---|")
    for choice in args.cases:
        time_case(args, choice.partition(":")[0], choose_peers(choice, args, peaks), peaks)


if __name__ == "__main__":
    main()
