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
    def started(self, name: str, *command: object) -> Iterator["subprocess.Popen[bytes]"]:
        """A program in the background, which adds to its log; ended on the way out."""
        if self.seconds_left() <= 0:
            raise CheckError("no time left")
        with self.log(name).open("a") as log:
            process = subprocess.Popen([str(word) for word in command], stdout=log, stderr=log)
            try:
                yield process
            finally:
                process.kill()
                process.wait()

    def finish(self, name: str, process: "subprocess.Popen[bytes]") -> str:
        """Waits, and returns the log."""
        try:
            status = process.wait(max(self.seconds_left(), 0))
        except subprocess.TimeoutExpired:
            raise CheckError("no time left") from None
        if status != 0:
            raise CheckError(f"status {status}; see logs/{name}.log")
        return self.log(name).read_text(errors="replace")

    def run(self, name: str, *command: object) -> str:
        with self.started(name, *command) as process:
            return self.finish(name, process)

    def run_for_json(self, name: str, *command: object) -> Json:
        lines = self.run(name, *command).splitlines()
        result: Json = json.loads([line for line in lines if line.startswith("{")][-1])
        return result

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
