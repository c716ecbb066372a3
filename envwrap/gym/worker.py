"""Starts dqn's Python worker, the package dqn_worker, which dqn embeds.

Its modules arrive on standard input, as a JSON object of their sources by name, so that nothing has
to be installed in the Python that runs them.
"""

import sys

# A file in the current folder called random.py must not replace Python's.
sys.path[:] = filter(None, sys.path)

import importlib  # noqa: E402
import json  # noqa: E402
from importlib.machinery import ModuleSpec  # noqa: E402
from typing import Any  # noqa: E402


class Embedded:
    """Finds and loads the modules, for Python's import system."""

    sources: dict[str, str] = json.load(sys.stdin.buffer)  # UTF-8, whatever the locale

    def find_spec(self, name: str, *_: Any) -> Any:
        loader: Any = self
        if name in self.sources:
            return ModuleSpec(name, loader, is_package="." not in name)
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: Any) -> None:
        exec(compile(self.sources[module.__name__], module.__name__, "exec"), vars(module))


sys.meta_path.insert(0, Embedded())
importlib.import_module("dqn_worker.serve").main()
