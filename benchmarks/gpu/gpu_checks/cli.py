"""The command line, the order of the checks, and the table."""

import argparse
import shutil
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from gpu_checks import corpora, correctness, quality, speed
from gpu_checks.session import Row, Session

Check = Callable[[Session], list[Row]]

SHARING: dict[str, Check] = {
    "kernels": correctness.kernels,
    "runs": correctness.runs,
    "nccl": correctness.nccl,
    "doctor": correctness.doctor,
    "memcheck": correctness.memcheck,
    "racecheck": correctness.racecheck,
}
ALONE: dict[str, Check] = {
    "defaults": speed.defaults,
    "pool": speed.pool,
    "main-job": quality.main_job,
    "checkpoint": speed.checkpoint,
    "big": speed.big,
    "same-arithmetic": speed.same_arithmetic,
    "mini100": quality.mini100,
}


def _attempt(session: Session, name: str, check: Check) -> list[Row]:
    start = time.monotonic()
    try:
        rows = check(session)
    except Exception as error:  # whatever stops one check must not stop the rest
        rows = [Row(name, str(error), passed=False)]
    print(f"{name}: {time.monotonic() - start:.0f} s", file=sys.stderr, flush=True)
    return rows


def _arguments() -> argparse.Namespace:
    names = [*SHARING, *ALONE]
    parser = argparse.ArgumentParser(description="Checks Gourmet on this GPU, and times it.")
    parser.add_argument("data", type=Path, help="a folder that holds multi30k-zero and mini100")
    parser.add_argument(
        "--work", type=Path, default=Path("gpu-check"), help="a new folder, for logs"
    )
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    parser.add_argument("--seconds", type=float, default=590, help="what is left by then fails")
    arguments = parser.parse_args()
    if shutil.which("gourmet") is None:
        parser.error("gourmet is not on PATH; source the bundle's `activate` first")
    if arguments.work.exists():
        parser.error(f"{arguments.work} exists; remove it, or give another --work")
    return arguments


def main() -> int:
    arguments = _arguments()
    deadline = time.monotonic() + arguments.seconds
    session = Session(arguments.data.resolve(), arguments.work.resolve(), deadline)
    (session.work / "logs").mkdir(parents=True)
    rows: list[Row] = []
    with ThreadPoolExecutor(len(SHARING)) as threads:
        sharing = [
            threads.submit(_attempt, session, name, check)
            for name, check in SHARING.items()
            if name in arguments.only
        ]
        if ALONE.keys() & arguments.only:
            rows += _attempt(session, "corpora", corpora.prepare)
        if "same-arithmetic" in arguments.only:
            rows += _attempt(session, "torch.compile", speed.compile_baseline)
        for future in sharing:
            rows += future.result()
    for name, check in ALONE.items():
        if name in arguments.only:
            rows += _attempt(session, name, check)

    verdicts = {None: "", True: "ok", False: "FAILED"}
    print(f"\n{'':<30}{'result (speeds in target tokens)':<58}target")
    for row in rows:
        print(f"{row.name:<30}{row.result:<58}{row.target:<14}{verdicts[row.passed]}".rstrip())
    return int(any(row.passed is False for row in rows))
