"""Print rliable's analysis of a table of Procgen scores, for internal/report's test to match.

It needs rliable==1.2.0 and pandas<3. The first command makes the synthetic table:

    python scripts/reference/rliable_values.py > internal/report/testdata/scores.csv
    python scripts/reference/rliable_values.py internal/report/testdata/scores.csv \\
        > internal/report/testdata/rliable.json

Any table with two algorithms and equal numbers of runs a game will do. The second algorithm is
compared with the first.
"""

from __future__ import annotations

import csv
import json
import random
import sys
from pathlib import Path
from typing import Any

import numpy as np
from rliable import library, metrics  # type: ignore[import-not-found,unused-ignore]

RANGES = Path(__file__).parents[2] / "normalize/tables/procgen_minmax.csv"
RESAMPLES = 50_000
TAUS = [0.0, 0.2, 0.5, 0.8]
AGGREGATES = {
    "iqm": metrics.aggregate_iqm,
    "mean": metrics.aggregate_mean,
    "median": metrics.aggregate_median,
    "optimality_gap": metrics.aggregate_optimality_gap,
}


def read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def easy_ranges() -> dict[str, tuple[float, float]]:
    rows = (row for row in read(RANGES) if row["mode"] == "easy")
    return {row["game"]: (float(row["min"]), float(row["max"])) for row in rows}


def print_synthetic_table() -> None:
    """Scores have ties, lie beyond both ends of the range, and are no multiple of 4 in number."""
    rng = random.Random(1)
    print("algorithm,game,run,score")
    for algorithm, runs, lift in [("first", 5, 0.0), ("second", 7, 0.1)]:
        for i, (game, (low, high)) in enumerate(list(easy_ranges().items())[:6]):
            for run in range(runs):
                share = rng.gauss(0.17 * i + lift, 0.05 + 0.03 * i)
                print(f"{algorithm},{game},{run},{low + share * (high - low):.1f}")


def matrices(path: Path) -> dict[str, Any]:
    """Return each algorithm's min-max scores as runs x games."""
    scores: dict[str, dict[str, list[float]]] = {}
    ranges = easy_ranges()
    for row in read(path):
        low, high = ranges[row["game"]]
        runs = scores.setdefault(row["algorithm"], {}).setdefault(row["game"], [])
        runs.append((float(row["score"]) - low) / (high - low))
    return {name: np.array([games[g] for g in sorted(games)]).T for name, games in scores.items()}


def aggregates(scores: Any) -> Any:
    return np.array([aggregate(scores) for aggregate in AGGREGATES.values()])


def comparison(x: Any, y: Any) -> Any:
    return np.append(aggregates(x) - aggregates(y), metrics.probability_of_improvement(x, y))


def estimates(values: Any, bounds: Any) -> list[dict[str, float]]:
    return [{"value": v, "low": low, "high": high} for v, low, high in zip(values, *bounds)]


def analyse(path: Path) -> dict[str, Any]:
    np.random.seed(1)
    scores = matrices(path)
    values, bounds = library.get_interval_estimates(scores, aggregates, reps=RESAMPLES)
    shares, bands = library.create_performance_profile(scores, TAUS)
    groups = {
        name: {
            "aggregates": dict(zip(AGGREGATES, estimates(values[name], bounds[name]))),
            "profile": dict(zip(map(str, TAUS), estimates(shares[name], bands[name]))),
        }
        for name in scores
    }
    first, second = scores.values()
    # rliable's default count for a comparison, each of whose resamples is slow.
    values, bounds = library.get_interval_estimates({"": [second, first]}, comparison, reps=2000)
    names = [*AGGREGATES, "probability_of_improvement"]
    return {"groups": groups, "comparison": dict(zip(names, estimates(values[""], bounds[""])))}


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(analyse(Path(sys.argv[1])), indent=1))
    else:
        print_synthetic_table()
