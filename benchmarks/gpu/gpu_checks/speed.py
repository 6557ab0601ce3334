"""Benchmarks, each alone on the GPU."""

import os
import re
import signal
import statistics
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from gpu_checks.session import BUNDLE, CheckError, Json, Row, Session

PLAIN = {"language_norm": False, "language_map": False, "language_vocabulary": False}
QUIET = {"validation": {"every": 0}, "log": {"every": 1}}
WARM_UP_STEPS = 30


@dataclass
class Speed:
    target_tokens: float
    source_tokens: float

    def share_of(self, rate: float, width: int, pieces: int) -> float:
        """A plain 6+6 model's products on real tokens, less attention's, over the card's rate."""
        per_source = 6 * (12 + 2) * width**2
        per_target = 6 * (12 + 2) * width**2 + pieces * width
        return 6 * (self.source_tokens * per_source + self.target_tokens * per_target) / rate


def _train(
    session: Session, name: str, corpus: str, steps: int, options: Mapping[str, object]
) -> Speed:
    config = session.configure(name, corpus, {**QUIET, "stages": [{"steps": steps}], **options})
    session.run(name, "gourmet-worker", config)
    lines = session.steps(name)
    first, last = lines[WARM_UP_STEPS], lines[-1]
    seconds = last["seconds"] - first["seconds"]
    return Speed(
        *((last[key] - first[key]) / seconds for key in ("target_tokens", "source_tokens"))
    )


def _baseline(session: Session, mode: str) -> Json:
    script = BUNDLE / "pytorch_baseline.py"
    return session.run_for_json(
        "baseline", sys.executable, script, session.work / "long-64000", mode
    )


def compile_baseline(session: Session) -> list[Row]:
    """Fills the compiler's cache while the GPU is busy with checks."""
    _baseline(session, "warm")
    return []


def same_arithmetic(session: Session) -> list[Row]:
    peer = _baseline(session, "time")
    rate = peer["matrix_rate"]
    options = {
        "train": {"optimizer": "adamw"},
        "model": {"preset": "base", "dropout": 0.1, **PLAIN},
    }
    ours = _train(session, "plain-base", "long-64000", 200, options)
    ratio = ours.target_tokens / max(peer["eager"], peer["compiled"])
    share = ours.share_of(rate, 512, 64000)
    return [
        Row("card", f"{peer['card']}: {rate / 1e12:.0f} TFLOP/s in bf16"),
        Row("sentences", f"{peer['mean_length']:.1f} target tokens, {peer['longest']} at most"),
        Row("PyTorch base, eager", f"{peer['eager']:,.0f}/s, {peer['padding']:.0%} padding"),
        Row("PyTorch base, compiled", f"{peer['compiled']:,.0f}/s"),
        Row(
            "base, same arithmetic",
            f"{ours.target_tokens:,.0f}/s: {ratio:.2f}x, {share:.1%} of the card",
            "2x or 45%",
            ratio >= 2 or share >= 0.45,
        ),
    ]


def big(session: Session) -> list[Row]:
    rows = []
    for name, model in (("plain", PLAIN), ("defaults", {})):
        options = {"model": {"preset": "big", **model}}
        speed = _train(session, f"big-{name}", "long-32000", 90, options).target_tokens
        rows.append(Row(f"big, {name}", f"{speed:,.0f}/s", "320,000", speed >= 320_000))
    return rows


def defaults(session: Session) -> list[Row]:
    speed = _train(session, "base", "long-64000", 600, {"model": {"preset": "base"}}).target_tokens
    return [Row("base, defaults", f"{speed:,.0f}/s", "1,000,000", speed >= 1_000_000)]


def _is_busy(pid: int, seconds: float) -> bool:
    """Whether the process takes a third of a core over the next so many seconds."""

    def ticks() -> int:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return int(fields[11]) + int(fields[12])

    before = ticks()
    time.sleep(seconds)
    return ticks() - before > seconds * os.sysconf("SC_CLK_TCK") / 3


def pool(session: Session) -> list[Row]:
    """A real pool worker, on the model that `defaults` trained. The trainer is stopped once it has
    sent its weights, so that the worker has the card to itself for the steps planned ahead."""
    if not (session.work / "base").exists():
        defaults(session)
    stage = {"steps": 150, "tasks": [{"kind": "translate"}, {"kind": "robt"}]}
    options = {**QUIET, "init": "base", "model": {"preset": "base"}, "stages": [stage]}
    config = session.configure("pool", "long-64000", {**options, "pool": {"max_staleness": 2048}})
    with (
        session.started("pool-trainer", "gourmet-coordinator", config),
        session.started("pool", "gourmet-worker", "--backtranslate", config) as worker,
    ):
        while "joined" not in session.log("pool-trainer").read_text():
            if worker.poll() is not None or session.seconds_left() < 0:
                raise CheckError("the pool worker did not join; see logs/pool.log")
            time.sleep(0.05)
        with session.started("pool-trainer", "gourmet-worker", config) as trainer:
            while trainer.poll() is None and not _is_busy(worker.pid, 0.1):
                pass
            trainer.send_signal(signal.SIGSTOP)
            while _is_busy(worker.pid, 1):
                pass
            trainer.send_signal(signal.SIGCONT)
            session.finish("pool-trainer", trainer)
        session.finish("pool", worker)
    made = re.search(r"made (\d+) tokens at (\d+) a second", session.log("pool").read_text())
    if made is None:
        raise CheckError("no figure in logs/pool.log")
    tokens, speed = int(made[1]), int(made[2])
    return [Row("pool, base, greedy", f"{speed:,}/s over {tokens:,}", "300,000", speed >= 300_000)]


def checkpoint(session: Session) -> list[Row]:
    """The longest of the three steps from a checkpoint on, less the median step."""
    saved_at = 35
    options = {"model": {"preset": "deep"}, "checkpoint": {"every": saved_at}}
    speed = _train(session, "deep", "long-64000", 50, options).target_tokens
    times = [b["seconds"] - a["seconds"] for a, b in pairwise(session.steps("deep"))]
    pause = max(times[saved_at - 1 : saved_at + 2]) - statistics.median(times)
    return [
        Row("deep, defaults", f"{speed:,.0f}/s, over steps that hold a checkpoint"),
        Row("deep, checkpoint pause", f"{pause:.2f} s", "0.5 s", pause < 0.5),
    ]
