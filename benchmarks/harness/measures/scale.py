"""A corpus of OPUS-100's shape, at a tenth of its size and whole."""

from collections.abc import Iterator
from itertools import product

from harness.options import Options
from harness.rows import Row, Target, call, ours
from harness.samples import Figure
from harness.sides import gourmet_scale

_SIZES = {0.1: "a tenth", 1.0: "whole"}


def prepare(_: Options) -> Iterator[Row]:
    """`prepare`, vocabulary included, and adding a pair"""
    targets = (
        Target("40 minutes", Figure.SECONDS, most=2400),
        Target("4 GB", Figure.MEMORY, most=4e9),
    )
    for fraction, size in _SIZES.items():
        side = ours(call(gourmet_scale.prepare, fraction))
        yield Row(f"`prepare`, {size}", Figure.SECONDS, side, targets=targets)
        side = ours(call(gourmet_scale.add_pair, fraction))
        yield Row(f"`prepare --add`, {size}", Figure.SECONDS, side)


def start(_: Options) -> Iterator[Row]:
    """start-up and resuming at step 500,000 with `base`, a rank's private memory, and cold reads"""
    target = Target("10 s", Figure.START_UP, most=10)
    for fraction, size in _SIZES.items():
        for step in (0, 500_000):
            side = ours(call(gourmet_scale.start, fraction, step))
            yield Row(f"Start at step {step:,}, {size}", Figure.START_UP, side, targets=(target,))
        side = ours(call(gourmet_scale.cold_reads, fraction))
        yield Row(f"Reading 400 steps from disk, {size}", Figure.SECONDS, side)


def coordinator(_: Options) -> Iterator[Row]:
    """a coordinator on one core, with 256 simulated ranks and 64 simulated pool workers"""
    target = Target("50 million", Figure.RATE, least=50e6)
    loads = ((0.1, 4096), (1.0, 4096), (1.0, 1024))
    for (fraction, tokens), robt in product(loads, (False, True)):
        side = ours(
            call(gourmet_scale.coordinator, fraction, 256 * tokens, robt), "ROBt" if robt else ""
        )
        title = f"Coordinator, {tokens:,} tokens a rank, {_SIZES[fraction]}"
        yield Row(title, Figure.RATE, side, targets=(target,))
