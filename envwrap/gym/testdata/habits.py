"""Environments for the tests, with the spaces and the habits that other people's have."""

import os
import random
import types

import gymnasium
import numpy
from gymnasium import spaces
from gymnasium.spaces import Box, Dict, Discrete, MultiBinary, MultiDiscrete, Tuple

INF = numpy.inf


def ramp(shape, dtype=numpy.uint8):
    return (numpy.arange(numpy.prod(shape)) % 251).reshape(shape).astype(dtype)


def picture(shape, high=255, dtype=numpy.uint8):
    return Box(0, high, shape, dtype)


class Sentence(gymnasium.Space):
    pass


OBSERVATIONS = {
    "plain": (Discrete(2), 1),
    "doubles": (Box(-9, 9, (2,), numpy.float64), numpy.array([0.5, -2])),
    "offset": (Discrete(3, start=10), 12),
    "grey": (picture((5, 6)), ramp((5, 6))),
    "channels-first": (picture((3, 5, 6)), ramp((3, 5, 6))),
    "loose": (
        Tuple([Discrete(3), MultiDiscrete([2, 2]), Box(-9, 9, (2,)), MultiBinary(2)]),
        [numpy.float32([2]), [1.0, 0.0], (3, 4), [True, False]],
    ),
    "text": (
        Dict(a=Tuple([Sentence(), Discrete(2)]), b=spaces.Text(5), c=spaces.Sequence(Discrete(2))),
        {"a": ("go", 1), "b": "a b", "c": (0, 1, 1)},
    ),
    "only-text": (Sentence(), "go"),
    "bits": (picture((5, 6), 1), ramp((5, 6)) % 2),
    "codes": (picture((5, 6, 3)), ramp((5, 6, 3)) % 11),
    "wide-integers": (picture((5, 6)), ramp((5, 6), numpy.int64)),
    "fractions": (picture((5, 6)), ramp((5, 6)) / 29),
    "out-of-bounds": (picture((5, 6), 1), ramp((5, 6))),
    "board": (picture((4, 4, 16)), ramp((4, 4, 16))),
    "planes": (picture((9, 20, 28)), ramp((9, 20, 28))),
    "planes-last": (picture((20, 28, 9)), ramp((20, 28, 9))),
    "many-planes": (picture((17, 8, 8)), ramp((17, 8, 8))),
    "one-hot-board": (picture((7, 7, 20)), ramp((7, 7, 20))),
    "either-end": (picture((6, 8, 12)), ramp((6, 8, 12))),
    "black": (picture((5, 6)), ramp((5, 6)) % 2),
    "grid": (picture((10, 10, 4), 1, bool), ramp((10, 10, 4)) % 2 == 1),
    "floats": (
        Box(-1, 1, (3, 32, 32)),
        numpy.float32([-1, 0.6, 1]).repeat(1024).reshape(3, 32, 32),
    ),
    "stack": (picture((2, 16, 16, 3)), ramp((2, 16, 16, 3))),
    "cameras": (
        Tuple([picture((32, 32)), picture((1, 16, 16)), Discrete(2), Box(0, 10), Box(-INF, INF)]),
        (ramp((32, 32)), ramp((1, 16, 16)), 1, [2], [numpy.sinh(-4.8)]),
    ),
    "crowded": (Tuple([picture((16, 16)), Discrete(99)]), (ramp((16, 16)), 0)),
    "unequal": (Box(0, INF, (2,)), [1, 50_000]),
    "nan": (Box(-9, 9, (1,)), numpy.array([numpy.nan])),
    "misshapen": (Box(-9, 9, (3,)), numpy.zeros(2)),
    "no-such-choice": (Discrete(3), -1),
}
ACTIONS = {
    "two": Discrete(2),
    "offset": Discrete(2, start=5),
    "multi": MultiDiscrete([2, 3], start=[5, 0]),
    "binary": MultiBinary(3),
    "nested": Dict(a=Discrete(2, start=1), b=Tuple([Box(-1, 1, (1,), int), Discrete(2)])),
    "box": Box(numpy.float64([[0.1], [-3]]), numpy.float64([[0.3], [7]]), dtype=numpy.float64),
    "boxes": Dict(a=Box(0, 1, (1,)), b=Box(-2, 0, (2,))),
    "infinite": Box(numpy.float32([0, -INF]), numpy.float32([INF, 1])),
    "many": MultiDiscrete([20, 30, 40], start=[5, 0, -7]),
    "switches": MultiBinary((4, 4)),
    "mixed": Tuple([Box(20, 80, (1,)), Discrete(3, start=1), Box(-1, 0, (1,), int)]),
    "mixed-dict": Dict(a=Box(0, 1, ()), b=Tuple([MultiBinary(1), Box(-2, 0, (1,))])),
    "integers": Box(0, 10**9, (2,), int),
    "text": Tuple([Discrete(2), gymnasium.spaces.Text(3)]),
}


class Spaces(gymnasium.Env):
    """Always shows one observation, insists on a valid action, and reports that as a, b and c."""

    def __init__(self, observation="plain", action="two", mask=None):
        self.observation_space, self.observation = OBSERVATIONS[observation]
        self.action_space = ACTIONS[action]
        self.info = {} if mask is None else {"action_mask": mask}

    def reset(self, *, seed=None, options=None):
        return self.observation, self.info

    def step(self, action):
        assert action in self.action_space, action
        info = {**self.info, **dict(zip("abc", numbers(action)))}
        return self.observation, numpy.float32([0.5]), numpy.bool_(False), 0, info


def numbers(action):
    if isinstance(action, (dict, tuple)):
        parts = action.values() if isinstance(action, dict) else action
        return [x for part in parts for x in numbers(part)]
    return list(numpy.ravel(action))


class Jobs(gymnasium.Env):
    """Each of four jobs may run once. The k-th pays 1 if it is job k."""

    observation_space, action_space = MultiBinary(4), Discrete(4)

    def __init__(self, by="info"):
        if by == "method":
            self.action_masks = lambda: self.waiting == 1
        self.by = by

    def look(self):
        return {"action_mask": self.waiting.copy()} if self.by == "info" else {}

    def reset(self, *, seed=None, options=None):
        self.waiting = numpy.ones(4, numpy.int8)
        return self.waiting.copy(), self.look()

    def step(self, action):
        assert self.waiting[action], "that job has run"
        reward = action == 4 - self.waiting.sum()
        self.waiting[action] = 0
        return self.waiting.copy(), reward, not self.waiting.any(), False, self.look()


def draw(count):
    return sum(random.gauss(0, 1) + numpy.random.random() for _ in range(count))


class Walk(gymnasium.Env):
    """Its reward is its place, which moves by the action and by what the habit adds."""

    observation_space, action_space = Discrete(1), Discrete(1000)
    last, shared_place, running = 0, 0, False

    def __init__(self, habit="none"):
        if habit == "singleton":
            assert not Walk.running, "the simulator is running"
            Walk.running = True
        if habit == "old-generator":
            self.np_random = numpy.random.RandomState()
        self.habit = habit

    def reset(self, *, seed=None, options=None):
        self.place = 0
        if self.habit == "seeds-globals":
            random.seed(seed)
            numpy.random.seed(seed)
        if self.habit == "shared":
            Walk.shared_place = 0
        return 0, {}

    def step(self, action):
        self.place += action + self.more(action)
        self.last = action if self.habit in ("leak", "rare-leak") else 0
        return 0, self.place, False, False, {}

    def more(self, action):
        if self.habit == "globals":
            drawn = random.gauss(0, 1) + numpy.random.normal() + self.np_random.random()
            return drawn + self.action_space.sample()
        if self.habit == "seeds-globals":
            return draw(action)
        if self.habit == "old-generator":
            return self.np_random.randint(1000)
        if self.habit == "shared":
            Walk.shared_place += action
            return Walk.shared_place
        if self.habit == "rare-leak":
            return self.last * (self.np_random.random() < 1e-9)
        return {"leak": self.last, "clock": os.urandom(1)[0]}.get(self.habit, 0)

    def close(self):
        Walk.running = False


class FourValues(gymnasium.Env):
    """Half ported from Gym. Its first observation is its seed, and it times out after two steps."""

    observation_space, action_space = Box(0, 99, (2,)), Discrete(2)

    def reset(self, *, seed=None, options=None):
        self.t = 0
        return [seed, 0], {}

    def step(self, action):
        self.t += 1
        return [0, self.t], 1, self.t == 2, {"TimeLimit.truncated": True} if action else None


class BareReset(FourValues):
    def reset(self, seed=None):
        return super().reset(seed=seed)[0]


class NoSeed(FourValues):
    def seed(self, seed):
        self.given = seed

    def reset(self):
        return super().reset(seed=self.given)[0]


class NoInfo(FourValues):
    def step(self, action):
        return [0, 0], 1, False, False


def foreign():
    """Like Unity's wrapper, this and its spaces are of no class of Gymnasium's."""
    game, box = NoSeed(), FourValues.observation_space
    return types.SimpleNamespace(
        observation_space=type("Box", (), vars(box) | {"shape": box.shape})(),
        action_space=type("Discrete", (), {"n": 2})(),
        seed=game.seed,
        reset=game.reset,
        step=game.step,
    )


class Succeeds(gymnasium.Wrapper):
    def __init__(self, env, key):
        super().__init__(env)
        self.key = key

    def step(self, action):
        *rest, info = self.env.step(action)
        return *rest, {**info, self.key: numpy.bool_(action), "words": "many"}


class Doors(gymnasium.Env):
    """Pays for the door that hides the prize, in the last of its rooms. Nothing shows which."""

    observation_space, action_space = Discrete(1), Discrete(2)

    def __init__(self, draw="at-reset", rooms=30):
        self.draw, self.rooms = draw, rooms

    def reset(self, *, seed=None, options=None):
        super().reset(seed=42 if self.draw == "pinned" else seed)
        self.last_seed, self.left = seed, (options or {}).pop("rooms", self.rooms)
        self.prize = self.np_random.random() if self.draw in ("at-reset", "pinned") else 0
        return 0, {}

    def step(self, action):
        self.left -= 1
        prize = self.np_random.random() if self.draw == "at-the-end" else self.prize
        return 0, prize * (self.left == 0), self.left == 0, False, {}


class Errand(Doors):
    """Only a text says what to do."""

    observation_space = Dict(view=Discrete(1), mission=spaces.Text(9))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.shown = {"view": 0, "mission": f"door {seed % 2}"}
        return self.shown, {}

    def step(self, action):
        return self.shown, *super().step(action)[1:]


class Literals(Doors):
    """Insists on the types of its arguments."""

    def __init__(self, shape, goals, names):
        assert (shape, goals, names) == ((4, 5), {(0, 1): [True], 2: {3}}, ["a", {"b": None}])
        super().__init__(rooms=shape[0] * shape[1])


def register_envs():
    gymnasium.register("Late/Walk-v0", Walk, max_episode_steps=7)


def setup(steps=9):
    gymnasium.register("Later-v0", Walk, max_episode_steps=steps)


for kind in Spaces, Jobs, Walk, FourValues, BareReset, NoSeed, NoInfo:
    gymnasium.register(f"{kind.__name__}-v0", kind, max_episode_steps=20)
