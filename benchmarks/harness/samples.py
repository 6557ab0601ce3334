"""What one run of one side yields."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from harness.errors import CannotRunError
from harness.jobs import Decoding, Training
from harness.process import Outcome


class Figure(StrEnum):
    RATE = "target_tokens_per_second"
    SECONDS = "seconds"
    START_UP = "start_up_seconds"
    STEP_SECONDS = "step_seconds"
    MEMORY = "peak_bytes"
    FLOPS = "flops_per_core_second"
    BLEU = "bleu"
    POOL_SHARE = "pool_share"
    SHARE = "share"


@dataclass
class Sample:
    figures: dict[Figure, float] = field(default_factory=dict)
    note: str = ""


class Step(NamedTuple):
    """The running totals at the end of a training step."""

    seconds: float  # Since the program began.
    target_tokens: float
    flops: float


def command_sample(outcome: Outcome) -> Sample:
    figures = {Figure.SECONDS: outcome.seconds}
    if outcome.seconds > 0.2:  # A shorter command ends before its memory can be sampled.
        figures[Figure.MEMORY] = outcome.memory
    return Sample(figures)


def peer_step(job: Training, seconds: float, target_tokens: float) -> Step:
    """A step of a peer. Every pair trains both ways, so sources are as long as targets."""
    return Step(seconds, target_tokens, 3 * job.model.forward_flops(target_tokens, target_tokens))


def training_sample(job: Training, outcome: Outcome, steps: Sequence[Step]) -> Sample:
    if len(steps) != job.steps:
        raise CannotRunError(f"the log has {len(steps)} steps, not {job.steps}")
    first, last = steps[job.warm_up_steps - 1], steps[-1]
    seconds = last.seconds - first.seconds
    tokens = last.target_tokens - first.target_tokens
    fastest_step = min(after.seconds - before.seconds for before, after in pairwise(steps))
    sample = command_sample(outcome)
    sample.figures |= {
        Figure.RATE: tokens / seconds,
        Figure.STEP_SECONDS: seconds / job.timed_steps,
        Figure.FLOPS: (last.flops - first.flops) / seconds / job.cores,
        Figure.START_UP: steps[0].seconds - fastest_step,
    }
    sample.note = f"{tokens / job.timed_steps:,.0f} tokens a step"
    return sample


def decoding_sample(
    job: Decoding, outcome: Outcome, stats: dict[str, float], *, full_softmax: bool = True
) -> Sample:
    """`stats` is the line that `gourmet translate --stats` prints, or a peer's equivalent."""
    with_eos = job.target_tokens + job.sentences
    if stats["target_tokens"] not in (job.target_tokens, with_eos):
        raise CannotRunError(f"wrote {stats['target_tokens']} pieces, not {job.target_tokens}")
    sample = command_sample(outcome)
    sample.figures[Figure.RATE] = job.target_tokens / stats["seconds"]
    sample.figures[Figure.START_UP] = outcome.stdout[0].seconds
    if full_softmax and job.precision == "fp32":
        flops = job.model.forward_flops(stats["source_tokens"], job.target_tokens * job.beam)
        sample.figures[Figure.FLOPS] = flops / stats["seconds"] / job.cores
    return sample
