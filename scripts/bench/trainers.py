"""Runs dqn or a peer once, for its rate and its memory."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from stopwatch import Reading, Result, measure

HERE = Path(__file__).parent
# Otherwise glibc gives each large tensor back to the kernel, and the next one faults in every page.
TUNED_ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(16 << 30)}


def output_of(command: list[str], env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, capture_output=True, text=True, env=env)
    if done.returncode:
        sys.exit(f"{' '.join(command)[:200]} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def run_script(script: str, *arguments: str) -> str:
    """Return the last line that one of the scripts in this folder prints."""
    env = {**os.environ, **TUNED_ALLOCATOR, "PYTHONPATH": str(HERE.parent / "reference")}
    return output_of([sys.executable, "-B", str(HERE / script), *arguments], env).splitlines()[-1]


def run_peer(peer: str, settings: str, seconds: float) -> Result:
    """A peer's name is its library, and then any options: pytorch-bf16-compiled."""
    library, *options = peer.split("-")
    script = {
        "pytorch": f"pytorch_{json.loads(settings)['agent']}.py",
        "sb3": "sb3_dqn.py",
        "sbx": "sbx_agents.py",
        "rltools": "rltools_sac.py",
    }[library]
    return Result(*json.loads(run_script(script, settings, str(seconds), *options)))


class Dqn(NamedTuple):
    binary: str
    flags: str
    seconds: float

    def settings(self) -> str:
        return output_of([self.binary, *self.flags.split(), "--print-config"])

    def run(self, more_flags: str = "") -> Result:
        settings = json.loads(self.settings())
        with tempfile.TemporaryDirectory() as out, tempfile.TemporaryFile("w+") as errors:
            command = [self.binary, *f"{self.flags} {more_flags}".split(), "--out", out]
            with subprocess.Popen(command, stdout=errors, stderr=errors) as process:
                try:
                    readings = follow(Path(out, "metrics.jsonl"), process)
                    return measure(readings, settings, self.seconds, process.pid)
                except EOFError:
                    errors.seek(0)
                    sys.exit(f"{' '.join(command)} failed:\n{errors.read()}")
                finally:
                    process.kill()

    def run_processes(self, count: int) -> Result:
        """Return the sum over runs of one thread each, all at once."""
        with ThreadPoolExecutor(count) as pool:
            rates, peaks = zip(*pool.map(self.run, ["--threads 1"] * count))
        return Result(sum(rates), sum(peaks))


def follow(log: Path, process: subprocess.Popen[bytes]) -> Iterator[Reading]:
    """Yield a run's perf rows as it writes them, until it ends."""
    seen = 0
    while process.poll() is None:
        time.sleep(0.05)
        if not log.exists():
            continue
        with log.open("rb") as file:
            file.seek(seen)
            whole_lines = [line for line in file if line.endswith(b"\n")]
        seen += sum(map(len, whole_lines))
        for row in map(json.loads, whole_lines):
            if row["type"] == "perf":
                yield Reading(row["step"], row["time"])
