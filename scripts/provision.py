"""Unpack libtorch and Procgen from their makers' wheels into one folder, beside a Python for Atari.

Each part is marked done only once it is safely on disk, so an interrupted run
continues with the part that it was on.
"""

from __future__ import annotations

import argparse
import fcntl
import fnmatch
import os
import shutil
import subprocess
import sys
import time
import venv
import zipfile
from pathlib import Path

from prerequisites import has_nvidia_driver, missing
from wheels import (
    CPU,
    CUDA,
    NEWEST_PYTHON,
    OLDEST_PYTHON,
    PLATFORMS,
    PYTHON_DEPENDENCIES,
    PYTHON_PACKAGES,
    Part,
)

# gotch links these unconditionally. Empty archives satisfy the linker, and the
# CUDA libraries are loaded at run time, so one binary serves CPU and GPU.
UNUSED_LIBRARIES = (
    "torch torch_cuda c10_cuda caffe2_nvrtc cuda cudart cublas cudnn "
    "nvrtc nvrtc-builtins nvToolsExt"
).split()


def say(text: str) -> None:
    print(f"dqn: {text}", file=sys.stderr, flush=True)


def download(part: Part, folder: Path) -> Path:
    """Fetch the part's wheel with pip, which checks the hash and honours the user's mirror."""
    folder.mkdir(parents=True, exist_ok=True)
    requirement = folder / "requirement.txt"
    requirement.write_text(f"{part.requirement} --hash=sha256:{part.sha256}\n")
    command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--no-cache-dir"]
    command += ["--disable-pip-version-check", "--only-binary=:all:"]
    command += [f"--platform={platform}" for platform in PLATFORMS]
    command += [f"--python-version={part.python}", f"--dest={folder}", "-r", str(requirement)]
    if subprocess.run(command, env={**os.environ, "TMPDIR": str(folder)}, check=False).returncode:
        sys.exit(f"dqn: pip could not fetch {part.requirement}; run make again to continue")
    return next(folder.glob("*.whl"))


def unpack(part: Part, wheel: Path, runtime: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for name in archive.namelist():
            if any(fnmatch.fnmatch(name, pattern) for pattern in part.keep):
                archive.extract(name, runtime)


def install(parts: list[Part], runtime: Path) -> None:
    done, downloads = runtime / "installed", runtime / "downloads"
    done.mkdir(exist_ok=True)
    wanted = [part for part in parts if not (done / part.name).exists()]
    if not wanted:
        return
    size = sum(part.megabytes for part in wanted)
    say(f"fetching the runtime into {runtime}")
    say(f"this happens once: {size} MB, about {size // 600 + 1} min at 10 MB/s")
    for part in wanted:
        say(f"  {part.requirement} ({part.megabytes} MB)")
        start = time.monotonic()
        shutil.rmtree(downloads, ignore_errors=True)
        unpack(part, download(part, downloads), runtime)
        shutil.rmtree(downloads)
        os.sync()
        (done / part.name).touch()
        say(f"    done in {time.monotonic() - start:.0f} s")


def python_requirements() -> str:
    """Return a requirements file by which pip refuses any wheel that is not pinned."""
    lines = []
    for requirement, hashes in {**PYTHON_PACKAGES, **PYTHON_DEPENDENCIES}.items():
        options = " ".join(f"--hash=sha256:{sha256}" for sha256 in hashes)
        lines.append(f"{requirement} {options}\n")
    return "".join(lines)


def install_python(runtime: Path) -> None:
    """Make an environment for the Atari and Gymnasium workers. Procgen does without one."""
    folder, done = runtime / "python", runtime / "installed" / "python"
    wanted = "\n".join(PYTHON_PACKAGES)
    if done.exists() and done.read_text() == wanted and (folder / "bin" / "python").exists():
        return
    if not OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON:
        versions = "{}.{} to {}.{}".format(*OLDEST_PYTHON, *NEWEST_PYTHON)
        say(f"Atari and Gymnasium need Python {versions}: set PYTHON to one to add them")
        return
    say("installing ale-py and Gymnasium; this happens once: 100 MB, under a minute")
    done.unlink(missing_ok=True)
    venv.create(folder, clear=True, symlinks=True)
    requirements = folder / "requirements.txt"
    requirements.write_text(python_requirements())
    command = [sys.executable, "-m", "pip", "install", "--quiet", "--no-cache-dir"]
    command += ["--disable-pip-version-check", "--only-binary=:all:", "--no-warn-conflicts"]
    command += [f"--target={next(folder.glob('lib/*/site-packages'))}"]
    command += ["--require-hashes", "-r", str(requirements)]
    quiet = {**os.environ, "PIP_ROOT_USER_ACTION": "ignore"}
    if subprocess.run(command, env=quiet, check=False).returncode:
        say("pip could not install them, so only Procgen will work; run this again to retry")
        return
    os.sync()
    done.write_text(wanted)


def write_gotch_files(folder: Path) -> None:
    """Keep what gotch's build needs at one stable path: Go recompiles it when a flag changes."""
    folder.mkdir(exist_ok=True)
    files = {f"lib{name}.a": b"!<arch>\n" for name in UNUSED_LIBRARIES}
    files["compat.h"] = Path(__file__).with_name("gotch_compat.h").read_bytes()
    for name, content in files.items():
        path = folder / name
        if not path.exists() or path.read_bytes() != content:
            path.write_bytes(content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runtime", type=Path, help="the folder to fill")
    parser.add_argument("--cuda", choices=["auto", "0", "1"], default="0", help="fetch CUDA")
    parser.add_argument("--prebuilt", action="store_true", help="nothing is to be compiled")
    args = parser.parse_args()

    problems = missing(compiling=not args.prebuilt)
    for problem in problems:
        say(problem)
    if problems:
        sys.exit(1)
    cuda = has_nvidia_driver() if args.cuda == "auto" else args.cuda == "1"
    try:
        args.runtime.mkdir(parents=True, exist_ok=True)
        with (args.runtime / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            install(CPU + (CUDA if cuda else []), args.runtime)
            install_python(args.runtime)
            if not args.prebuilt:
                write_gotch_files(args.runtime / "gotch")
    except OSError as error:
        sys.exit(f"dqn: cannot fill {args.runtime}: {error}; DQN_RUNTIME chooses another folder")
    except KeyboardInterrupt:
        sys.exit("dqn: interrupted; run make again to continue")


if __name__ == "__main__":
    main()
