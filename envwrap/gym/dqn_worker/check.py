"""Tries a Gymnasium environment out, and returns a gym.Report.

The quick check, which starts every run, makes at most 4 instances and takes at most 76 steps, and
up to 400 more while all levels seem alike. It never looks at a clock, since its findings choose the
run's defaults.
"""

from __future__ import annotations

import itertools
import time
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium
import numpy
from gymnasium import wrappers

from .actions import Vectors
from .errors import Refusal
from .game import Game
from .making import lengthens
from .memory import differences, snapshot
from .observations import Image, auto_is_plain, layout_is_plain
from .protocol import TERMINAL, TIMEOUT, Config

STEPS = 12  # of an episode that is compared
HISTORIES, HISTORY_STEPS = 4, 4  # the episodes played in between
LEVEL_PAIRS, PAIR_STEPS, ALL_PAIRS_STEPS = 10, 100, 400  # that show whether levels differ
THOROUGH_SECONDS, THOROUGH_LEVELS, THOROUGH_STEPS = 3, 300, 1000

Transcript = list[tuple[int, float, int]]  # each frame's checksum, with the reward and the end


class Check:
    def __init__(self, config: Config, say_busy: Callable[[], None]) -> None:
        # The mask is obeyed but is no part of the frames, and each instance is used again.
        self.config = {**config, "Mask": False, "FreshEpisodes": False}
        self.say_busy = say_busy
        self.report: dict[str, Any] = {"Steps": 0, "Largest": 0.0, "InfoKeys": [], "Mask": ""}
        self.seconds = 0.0  # spent in steps
        self.first_left_out: str | None = None  # the first values of the parts that are not read

    def episode(
        self, game: Game, level: int, steps: int, actions_seed: int | None = None
    ) -> Iterator[tuple[int, float, int]]:
        """Play random legal actions, by default seeded by the level, and yield after each call."""
        rng = numpy.random.default_rng([level if actions_seed is None else actions_seed, 1])
        reply = game.start(level)
        for taken in itertools.count():
            self.observe(game)
            end = reply.flags & (TERMINAL | TIMEOUT)
            frame = game.reader.read(game.observation)  # without what info reports, such as times
            yield zlib.crc32(frame.tobytes()), reply.reward, end
            if end or taken == steps:
                return
            action, started = self.random_action(game, rng), time.perf_counter()
            reply = game.step(action)
            self.seconds += time.perf_counter() - started
            self.report["Steps"] += 1

    def play(self, game: Game, level: int, steps: int = STEPS) -> Transcript:
        return list(self.episode(game, level, steps))

    def random_action(self, game: Game, rng: Any) -> Any:
        legal = self.legal(game)
        if isinstance(game.actions, Vectors):
            return rng.uniform(game.actions.low, game.actions.high).astype("<f4").tobytes()
        if legal is None or not legal.any():
            return int(rng.integers(game.actions.count))
        self.report["Mask"] = self.report["Mask"] or "required"
        return int(rng.choice(numpy.flatnonzero(legal)))

    def legal(self, game: Game) -> Any:
        try:
            return game.legal()
        except Refusal as error:
            self.report["MaskFault"] = str(error)
            return None

    def observe(self, game: Game) -> None:
        self.say_busy()
        if isinstance(game.reader, Image):
            values = game.reader.pictures[0].read(game.observation)
        else:
            values = numpy.abs(game.reader.read(game.observation))
        self.report["Largest"] = max(self.report["Largest"], float(values.max()))
        self.report["InfoKeys"] = sorted({*self.report["InfoKeys"], *map(str, game.info)})
        left_out = repr([part.pick(game.observation) for part in game.left_out])
        self.first_left_out = self.first_left_out or left_out
        if left_out != self.first_left_out:
            self.report["LeftOutVaries"] = True

    def describe(self, game: Game) -> None:
        def named(*kinds: type) -> list[str]:
            return [type(layer).__name__ for layer in game.layers if isinstance(layer, kinds)]

        self.report.update(
            Info=game.describe(),
            LeftOut=[part.title for part in game.left_out],
            LayoutIsPlain=layout_is_plain(game.env.observation_space),
            Lengthened=lengthens(game.spec, self.config),
            AutoIsPlain=auto_is_plain(game.env.observation_space, self.config),
            UnboundedActions=isinstance(game.actions, Vectors) and game.actions.unbounded,
            HasPicture=bool(
                game.reader.pictures if isinstance(game.reader, Image) else game.reader.arrays
            ),
            RewardWrappers=named(gymnasium.RewardWrapper),
            Normalizers=named(wrappers.NormalizeObservation, wrappers.NormalizeReward),
        )

    def first_episode(self, game: Game) -> Transcript:
        """Play level 0 before and after other levels, and note what the instance keeps."""
        calls = self.episode(game, 0, STEPS)
        transcript = [next(calls)]
        new = snapshot(game.layers)
        transcript += calls
        kept: set[str] = set()
        for level in range(1, HISTORIES + 1):
            game.start(0)
            kept |= differences(new, snapshot(game.layers))
            self.play(game, level, HISTORY_STEPS)
        self.report.update(Kept=sorted(kept), Remembers=self.play(game, 0) != transcript)
        return transcript

    def play_alike(self, game: Game, pair: int, steps: int) -> bool:
        """Report whether two levels start in one state, and answer the same actions alike."""
        states, transcripts = [], []
        for level in 2 * pair, 2 * pair + 1:
            game.start(level)
            states.append(snapshot(game.layers, seeds=False))
        if differences(*states) - set(self.report["Kept"]):
            return False
        for level in 2 * pair, 2 * pair + 1:
            transcripts.append(list(self.episode(game, level, steps, actions_seed=pair)))
        return transcripts[0] == transcripts[1]

    def levels_are_alike(self, game: Game) -> bool:
        """The first pair is short, since that is enough to tell most environments' levels apart."""
        last_step = self.report["Steps"] + ALL_PAIRS_STEPS
        for pair in range(LEVEL_PAIRS):
            steps = min(PAIR_STEPS if pair else STEPS, (last_step - self.report["Steps"]) // 2)
            if not self.play_alike(game, pair, steps):
                return False
        return True

    def share_process(self, first: Game, alone: Transcript) -> str:
        """Return what goes wrong when two instances take turns, or nothing."""
        second = None
        try:
            second = Game(self.config)
            turns = itertools.zip_longest(
                self.episode(first, 0, STEPS), self.episode(second, 1, STEPS)
            )
            together = [ours for ours, _ in turns if ours]
        except Exception as error:
            return f"a second instance raises {type(error).__name__}: {error}"
        finally:
            if second:
                second.close()
        return "" if together == alone else "two instances change each other's episodes"

    def tolerates_illegal_action(self, game: Game) -> bool:
        rng = numpy.random.default_rng(0)
        game.start(0)
        for _ in range(STEPS):
            if (legal := self.legal(game)) is not None and legal.any() and not legal.all():
                try:
                    game.step(int(legal.argmin()))
                except Exception:
                    return False
                return True
            if game.step(self.random_action(game, rng)).flags & (TERMINAL | TIMEOUT):
                break
        return False

    def quick(self) -> None:
        game = Game(self.config)
        self.describe(game)
        alone = self.first_episode(game)
        self.report["OneEpisode"] = self.levels_are_alike(game)
        if self.report["Mask"] and game.mask_owner is None and self.tolerates_illegal_action(game):
            self.report["Mask"] = "optional"
        game.close()

        try:
            game = Game(self.config)
        except Exception as error:
            self.report["Interference"] = (
                f"a second instance raises {type(error).__name__}: {error}"
            )
            return
        trouble = self.share_process(game, alone)
        game.close()
        if trouble.startswith("two instances") and self.play_new(0, STEPS) != alone:
            self.report.update(Unseeded=True, Remembers=False)  # it differs with no neighbour too
        else:
            self.report["Interference"] = trouble

    def play_new(self, level: int, steps: int) -> Transcript:
        game = Game(self.config)
        transcript = self.play(game, level, steps)
        game.close()
        return transcript

    def thorough(self) -> None:
        """Compare whole episodes of one instance with those of new ones, for a few seconds."""
        deadline = time.monotonic() + THOROUGH_SECONDS
        pace = self.seconds / max(self.report["Steps"], 1)
        steps = int(min(THOROUGH_STEPS, THOROUGH_SECONDS / 8 / max(pace, 1e-6))) + 1
        used = Game(self.config)
        for level in range(THOROUGH_LEVELS):
            new = self.play_new(level, steps)
            if self.play(used, level, steps) != new:
                flaw = "Remembers" if self.play_new(level, steps) == new else "Unseeded"
                self.report[flaw] = True
                break
            if self.report["OneEpisode"]:
                self.report["OneEpisode"] = self.play_alike(used, level, steps)
            if time.monotonic() > deadline:
                break
        used.close()


def check(config: Config, say_busy: Callable[[], None]) -> dict[str, Any]:
    trial = Check(config, say_busy)
    trial.quick()
    flawed = any(trial.report.get(flaw) for flaw in ("Remembers", "Unseeded", "Interference"))
    if config["Check"] == "thorough" and not flawed:
        trial.thorough()
    return {**trial.report, "StepSeconds": trial.seconds / max(trial.report["Steps"], 1)}
