"""What a machine needs before anything is downloaded."""

from __future__ import annotations

import ctypes
import importlib.util
import platform
import shutil

PROGRAMS = {
    "go": "Go (https://go.dev/dl)",
    "gcc": "a C compiler (Debian: build-essential)",
    "g++": "a C++ compiler (Debian: build-essential)",
}
LIBRARIES = {
    "libglib-2.0.so.0": "GLib, which Procgen loads (Debian: libglib2.0-0)",
    "libz.so.1": "zlib, which Procgen loads (Debian: zlib1g)",
}


def missing(compiling: bool) -> list[str]:
    """Return one line for each prerequisite that this machine lacks."""
    system, machine = platform.system(), platform.machine()
    if (system, machine) != ("Linux", "x86_64"):
        return [f"training needs Linux on x86-64, and this is {system} on {machine}"]
    lacking = [what for name, what in PROGRAMS.items() if compiling and not shutil.which(name)]
    libc, version = platform.libc_ver()
    if libc != "glibc" or [int(n) for n in version.split(".")[:2]] < [2, 28]:
        lacking.append("glibc 2.28 or newer, which libtorch loads")
    if not importlib.util.find_spec("pip"):
        lacking.append("pip (Debian: python3-pip)")
    for name, what in LIBRARIES.items():
        try:
            ctypes.CDLL(name)
        except OSError:
            lacking.append(what)
    return [f"missing prerequisite: {what}" for what in lacking]


def has_nvidia_driver() -> bool:
    """Report whether NVIDIA's driver starts, as dqn itself will ask once it is built."""
    try:
        nvml = ctypes.CDLL("libnvidia-ml.so.1")
    except OSError:
        return False
    return bool(nvml.nvmlInit_v2() == 0)
