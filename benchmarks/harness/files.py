"""Text files and cached folders."""

import gzip
import shutil
import sys
from collections.abc import Callable, Iterable
from pathlib import Path


def say(message: str) -> None:
    """Reports progress, apart from the results."""
    print(message, file=sys.stderr, flush=True)


def read_lines(path: Path) -> list[str]:
    """The lines of a UTF-8 file, gzipped or not. Only a line feed ends a line."""
    content = path.read_bytes()
    if path.suffix == ".gz":
        content = gzip.decompress(content)
    return content.decode().removesuffix("\n").split("\n")


def write_lines(path: Path, lines: Iterable[str]) -> Path:
    """Writes a file that `read_lines` reads, with its folders."""
    content = "".join(f"{line}\n" for line in lines).encode()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def empty_folder(path: Path) -> Path:
    """Creates the folder, without whatever it held before."""
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True)
    return path


def cached(folder: Path, build: Callable[[Path], object], key: str = "") -> Path:
    """Calls `build` on an empty `folder`, unless an earlier call with this `key` finished."""
    stamp = folder / ".complete"
    if not stamp.exists() or stamp.read_text() != key:
        say(f"preparing {folder}")
        build(empty_folder(folder))
        stamp.write_text(key)
    return folder
