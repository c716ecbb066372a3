"""Makes a Gymnasium environment, with its arguments and the wrappers that the user names."""

from __future__ import annotations

import ast
import copy
import functools
import math
import os
import pkgutil
import sys
from typing import Any

import gymnasium
from gymnasium.envs import registration

from .errors import Refusal
from .legacy import modernise
from .protocol import Config

Wrapper = tuple[Any, list[Any], dict[str, Any]]  # a class or function, and its further arguments


def make(spec: Any, wrappers: list[Wrapper], config: Config) -> Any:
    creator = spec.entry_point
    if not callable(creator):
        creator = registration.load_env_creator(creator)
    if "mujoco" in sys.modules:  # which would repeat its warnings for each instance
        sys.modules["mujoco"].set_mju_user_warning(warn_once)

    def create(**args: Any) -> Any:
        return modernise(creator(**args))

    if isinstance(metadata := getattr(creator, "metadata", None), dict):
        vars(create)["metadata"] = metadata  # from which Gymnasium reads the render modes
    spec = copy.copy(spec)
    spec.entry_point = create
    args = {
        **copy.deepcopy(config["Args"] or {}),
        **({"render_mode": "rgb_array"} if config["Film"] else {}),
    }
    if lengthens(spec, config):
        spec.max_episode_steps = config["TimeLimit"]
    env = gymnasium.make(spec, disable_env_checker=True, **args)
    for wrap, positional, named in wrappers:
        env = wrap(env, *copy.deepcopy(positional), **copy.deepcopy(named))
    return env


def lengthens(spec: Any, config: Config) -> bool:
    """Report whether --max-episode-steps is above the time limit that an id is registered with."""
    return bool(config.get("TimeLimit", 0) > (spec.max_episode_steps or math.inf))


@functools.cache
def warn_once(message: str) -> None:
    print("MuJoCo:", message, file=sys.stderr)


def layers(env: Any) -> list[Any]:
    """Return the wrappers from the outside in, and last the environment itself."""
    found = [env]
    while isinstance(env, gymnasium.Wrapper):
        env = env.env
        found.append(env)
    return found


def parse_wrappers(text: str) -> list[Wrapper]:
    """Read a list such as "FlattenObservation, mine.Noisy(0.1, clip=True)"."""
    try:
        items = ast.parse(f"[{text}]", mode="eval").body
        if not isinstance(items, ast.List):
            raise ValueError("not a list")
        calls = [
            item if isinstance(item, ast.Call) else ast.Call(item, [], []) for item in items.elts
        ]
        parsed = [
            (
                ast.unparse(call.func),
                [ast.literal_eval(value) for value in call.args],
                {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords},
            )
            for call in calls
        ]
    except (SyntaxError, ValueError, TypeError) as error:
        raise Refusal(
            "--env-wrappers must be names with commas between them, and any arguments must be "
            "Python literals, as in 'FlattenObservation, mine.Noisy(scale=0.1)'"
        ) from error
    return [(find_wrapper(name), positional, named) for name, positional, named in parsed]


def find_wrapper(name: str) -> Any:
    """A name without a module is one of Gymnasium's own wrappers."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        return pkgutil.resolve_name(name if "." in name else f"gymnasium.wrappers.{name}")
    except (AttributeError, ValueError) as error:
        raise Refusal(
            f"--env-wrappers: no wrapper is {name}; write MODULE.NAME ({error})"
        ) from error
