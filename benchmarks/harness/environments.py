"""Installs the environments that peers.toml lists."""

import shutil
import tomllib
from pathlib import Path

from harness.errors import CannotRunError
from harness.files import cached
from harness.options import BENCHMARKS, DEPENDENCIES, DRIVERS
from harness.process import Argument, Command, run

_INSTALLERS = ("micromamba", "mamba", "conda")


def environment(name: str) -> Path:
    """The prefix of the named environment, which is installed if need be."""
    packages = tomllib.loads((BENCHMARKS / "peers.toml").read_text())[name]

    def install(prefix: Path) -> None:
        installer = next(filter(None, map(shutil.which, _INSTALLERS)), None)
        if not installer:
            raise CannotRunError(f"installing {name} needs one of {', '.join(_INSTALLERS)}")
        prefix.rmdir()  # The installers refuse a folder that they did not make.
        create = [installer, "create", "--yes", "--override-channels", "--channel", "conda-forge"]
        run(Command([*create, "--prefix", prefix, *packages["conda"]]))
        if "pip" in packages:
            run(Command([prefix / "bin/python", "-m", "pip", "install", *packages["pip"]]))

    return cached(DEPENDENCIES / "peers" / name, install, key=repr(packages))


def program(name: str, file: str) -> Path:
    """A program of the named environment."""
    return environment(name) / "bin" / file


def driver(name: str, script: str) -> list[Argument]:
    """The start of a command that runs a script of drivers/ in the named environment."""
    return [program(name, "python"), DRIVERS / script]


def thread_limit(threads: int) -> dict[str, str]:
    """The variables that size the thread pools of OpenMP and of the BLAS libraries."""
    return {f"{library}_NUM_THREADS": str(threads) for library in ("OMP", "MKL", "OPENBLAS")}


def tcmalloc() -> dict[str, str]:
    """The variables that make a peer keep freed tensors, which glibc unmaps and faults back in."""
    return {
        "LD_PRELOAD": str(environment("tools") / "lib/libtcmalloc_minimal.so"),
        "TCMALLOC_RELEASE_RATE": "0",
    }
