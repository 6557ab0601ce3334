"""What all checks share: folders, the deadline, and a way to run programs."""

import json
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUNDLE = Path(__file__).resolve().parent.parent
Json = dict[str, Any]


@dataclass
class Row:
    """A line of the table. `passed` is None where there is no target."""

    name: str
    result: str
    target: str = ""
    passed: bool | None = None


class CheckError(Exception):
    """A check could not finish; the others go on."""


@dataclass
class Session:
    data: Path
    work: Path
    deadline: float

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def log(self, name: str) -> Path:
        return self.work / "logs" / f"{name}.log"

    @contextmanager
    def started(self, name: str, *command: object) -> Iterator["subprocess.Popen[str]"]:
        """A program in the background, with standard error in its log; ended on the way out."""
        if self.seconds_left() <= 0:
            raise CheckError("no time left")
        with self.log(name).open("a") as log:
            words = [str(word) for word in command]
            process = subprocess.Popen(words, stdout=subprocess.PIPE, stderr=log, text=True)
            try:
                yield process
            finally:
                process.kill()
                process.wait()

    def finish(self, name: str, process: "subprocess.Popen[str]") -> str:
        """Waits, and returns standard output."""
        try:
            output = process.communicate(timeout=max(self.seconds_left(), 0))[0]
        except subprocess.TimeoutExpired:
            raise CheckError("no time left") from None
        with self.log(name).open("a") as log:
            log.write(output)
        if process.returncode != 0:
            raise CheckError(f"status {process.returncode}; see logs/{name}.log")
        return output

    def run(self, name: str, *command: object) -> str:
        with self.started(name, *command) as process:
            return self.finish(name, process)

    def configure(self, name: str, corpus: str, options: Mapping[str, object]) -> Path:
        """Writes RUN.yaml for the run of this name."""
        path = self.work / f"{name}.yaml"
        path.write_text(json.dumps({"run": name, "corpus": corpus, "device": "cuda", **options}))
        return path

    def steps(self, name: str) -> list[Json]:
        """The whole lines of a run's metrics that are not validations."""
        path = self.work / name / "metrics.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [step for step in map(json.loads, lines) if "validation" not in step]
