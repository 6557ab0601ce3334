"""Runs programs, and records their time, memory and output."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, NamedTuple

from harness.errors import CannotRunError
from harness.memory import PeakMemory

Argument = str | int | float | Path

_POLL_SECONDS = 0.05
_SECONDS_TO_STOP = 5
_LINES_IN_ERRORS = 8


@dataclass(frozen=True)
class Command:
    arguments: Sequence[Argument]
    environment: Mapping[str, str] = field(default_factory=dict)
    stdin: Path | None = None
    stdout: Path | None = None  # Without a file, the lines go to the outcome.


class Line(NamedTuple):
    seconds: float  # Since the start of the command.
    text: str


@dataclass
class Outcome:
    seconds: float = 0
    memory: int = 0
    private_memory: int = 0
    # Seconds, and the private bytes of all processes together.
    private_history: list[tuple[float, int]] = field(default_factory=list)
    stdout: list[Line] = field(default_factory=list)
    stderr: list[Line] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(line.text for line in self.stdout)


def run(*commands: Command, on_poll: Callable[[float], None] = lambda _: None) -> Outcome:
    """Runs the commands at the same time; `on_poll` gets the seconds since they began.

    When one fails, the others are stopped.
    """
    outcome = Outcome()
    start = time.perf_counter()

    def collect(stream: IO[bytes], lines: list[Line]) -> None:
        for line in stream:
            text = line.decode(errors="replace").removesuffix("\n")
            lines.append(Line(time.perf_counter() - start, text))

    with contextlib.ExitStack() as stack:
        processes = [_start(command, stack) for command in commands]
        readers = [
            threading.Thread(target=collect, args=(stream, lines), daemon=True)
            for process in processes
            for stream, lines in (
                (process.stdout, outcome.stdout),
                (process.stderr, outcome.stderr),
            )
            if stream
        ]
        for reader in readers:
            reader.start()
        memory = PeakMemory(process.pid for process in processes)
        while None in (codes := [process.poll() for process in processes]) and not any(codes):
            outcome.private_history.append((time.perf_counter() - start, memory.poll()))
            with contextlib.suppress(subprocess.TimeoutExpired):
                processes[codes.index(None)].wait(_POLL_SECONDS)
            on_poll(time.perf_counter() - start)
        outcome.seconds, outcome.memory = time.perf_counter() - start, memory.bytes
        outcome.private_memory = memory.private_bytes
    for reader in readers:
        reader.join(_SECONDS_TO_STOP)
    for command, code in zip(commands, codes, strict=True):
        if code:
            last = (outcome.stderr or outcome.stdout)[-_LINES_IN_ERRORS:]
            raise CannotRunError(
                f"{' '.join(map(str, command.arguments[:2]))} ended with status {code}:\n"
                + "\n".join(line.text for line in last)
            )
    return outcome


@contextlib.contextmanager
def started(command: Command) -> Iterator[None]:
    """Keeps a quiet program running in the background: nothing reads its output."""
    with contextlib.ExitStack() as stack:
        _start(command, stack)
        yield


def _start(command: Command, stack: contextlib.ExitStack) -> subprocess.Popen[bytes]:
    try:
        process = subprocess.Popen(
            [str(argument) for argument in command.arguments],
            env={**os.environ, "PYTHONUNBUFFERED": "1", **command.environment},
            stdin=stack.enter_context((command.stdin or Path(os.devnull)).open("rb")),
            stdout=(
                stack.enter_context(command.stdout.open("wb"))
                if command.stdout
                else subprocess.PIPE
            ),
            stderr=subprocess.PIPE,
            process_group=0,
        )
    except OSError as error:
        raise CannotRunError(str(error)) from error
    stack.callback(_stop, process)
    return process


def _stop(process: subprocess.Popen[bytes]) -> None:
    for request in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            os.killpg(process.pid, request)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_SECONDS_TO_STOP)
