"""Peak memory of a tree of processes, from Linux's /proc."""

import contextlib
import resource
import time
from collections.abc import Iterable
from pathlib import Path

_TREE_REFRESH_SECONDS = 0.5
_GROWTH_WORTH_A_LOOK = 1.02


class PeakMemory:
    """The largest sum of proportional set sizes, in which a shared page counts once.

    Reading that size walks the page tables and would slow the program under test. So `poll` reads
    the resident sizes, which are counters, and walks only when their sum reaches a new height.
    """

    def __init__(self, roots: Iterable[int]) -> None:
        self.bytes = 0
        self.private_bytes = 0  # Of the largest process, without mapped files.
        self._roots = list(roots)
        self._processes: list[int] = []
        self._listed_at = -_TREE_REFRESH_SECONDS
        self._resident = 0

    def poll(self) -> int:
        """Returns the private bytes of all processes together."""
        if time.monotonic() - self._listed_at >= _TREE_REFRESH_SECONDS:
            processes = [pid for root in self._roots for pid in _tree(root)]
            if processes != self._processes:
                self._resident = 0  # Other processes share other pages: the sums do not compare.
            self._processes, self._listed_at = processes, time.monotonic()
        sizes = [_resident_and_shared_bytes(pid) for pid in self._processes]
        self.private_bytes = max([self.private_bytes, *(size - shared for size, shared in sizes)])
        resident = sum(size for size, _ in sizes)
        if resident > self._resident * _GROWTH_WORTH_A_LOOK:
            self._resident = resident
            self.bytes = max(self.bytes, sum(map(_proportional_bytes, self._processes)))
        return sum(size - shared for size, shared in sizes)


def _words(path: Path) -> list[str]:
    with contextlib.suppress(OSError):  # The process may have ended.
        return path.read_text().split()
    return []


def _tree(pid: int) -> list[int]:
    found = [pid]
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in _words(thread / "children"):
                found += _tree(int(child))
    return found


def _resident_and_shared_bytes(pid: int) -> tuple[int, int]:
    _, resident, shared, *_ = _words(Path(f"/proc/{pid}/statm")) or ["0"] * 3
    return int(resident) * resource.getpagesize(), int(shared) * resource.getpagesize()


def _proportional_bytes(pid: int) -> int:
    words = _words(Path(f"/proc/{pid}/smaps_rollup"))
    return int(words[words.index("Pss:") + 1]) * 1024 if "Pss:" in words else 0
