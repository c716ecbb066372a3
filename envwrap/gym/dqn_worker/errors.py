"""Words an exception for the user, with the way out where one is known."""

from __future__ import annotations

import os
import re
import shlex
import sys
import traceback

from .protocol import Config

# What to install for a module, where the names differ.
PACKAGES = {
    "ale_py": "ale-py",
    "Box2D": "box2d",
    "cv2": "opencv-python-headless",
    "highway_env": "highway-env",
    "mlagents_envs": "mlagents-envs",
    "PIL": "pillow",
    "pygame": "pygame-ce",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
}
GYMNASIUM_EXTRAS = ("box2d", "mujoco")


class Refusal(Exception):
    """A fault that its message alone explains."""


def install_command(package: str, config: Config) -> str:
    """Return the command that adds a package to the Python that is running."""
    if config.get("InRuntime"):
        return f"`dqn envs install {shlex.quote(package)}`"
    if package in GYMNASIUM_EXTRAS:
        package = f"gymnasium[{package}]"
    return f"`{shlex.join([sys.executable, '-m', 'pip', 'install', package])}`"


def explain(error: BaseException, config: Config) -> str:
    if isinstance(error, Refusal):
        return str(error)
    if type(error).__name__ == "DependencyNotInstalled":
        if extra := re.search(r"gymnasium\[([\w-]+)\]", str(error)):
            package = extra[1] if extra[1] in GYMNASIUM_EXTRAS else extra[0]
            return f"it needs a package that is missing; {install_command(package, config)} adds it"
    if isinstance(error, ModuleNotFoundError) and error.name:
        top = error.name.partition(".")[0]
        missing = f"neither {sys.executable} nor {os.getcwd()} has the module {error.name}"
        if top in sys.modules:
            return missing
        command = install_command(PACKAGES.get(top, top), config)
        return (
            f"{missing}; if it is your own, set PYTHONPATH or choose --python, "
            f"and if it is a package, add it as in {command}"
        )
    place = traceback.extract_tb(error.__traceback__)[-1]
    text = f"{type(error).__name__}: {error} ({place.filename}:{place.lineno})"
    if isinstance(error, TypeError) and "options" in (config.get("Args") or {}):
        text += "; --env-arg is for the constructor, and --env-reset-options for each reset"
    return text
