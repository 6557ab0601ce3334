"""The measures by name. Each gives rows of the table; its docstring is its line in --help."""

from collections.abc import Callable, Iterable

from harness.measures import decoding, long_runs, preparing, quality, scale, training, wide
from harness.options import Options
from harness.rows import Row

Measure = Callable[[Options], Iterable[Row]]

_TARGETS: dict[str, Measure] = {
    "plain-tiny": training.plain_tiny,
    "plain-base": training.plain_base,
    "defaults-tiny": training.defaults_tiny,
    "defaults-base": training.defaults_base,
    "time-to-bleu": quality.time_to_bleu,
    "memory": training.memory,
    "scaling-tiny": training.scaling_tiny,
    "scaling-base": training.scaling_base,
    "language-cost": training.language_cost,
    "decode-greedy": decoding.greedy,
    "decode-beam": decoding.beam,
    "pool": decoding.pool,
    "int8-loss": quality.int8_loss,
    "robt": quality.robt,
    "prepare": preparing.prepare,
    "align": preparing.align,
    "start-up": training.start_up,
    "first-line": decoding.first_line,
}
_WIDE: dict[str, Measure] = {
    "wide-prepare": wide.prepare,
    "readers": preparing.readers,
    "wide-train": wide.train,
    "wide-translate": wide.translate,
    "wide-bulk": wide.bulk,
    "wide-tools": wide.tools,
}
_SCALE: dict[str, Measure] = {
    "scale-prepare": scale.prepare,
    "scale-start": scale.start,
    "scale-coordinator": scale.coordinator,
    "steady-memory": long_runs.steady_memory,
    "checkpoint-pause": long_runs.checkpoint_pause,
}

MEASURES = _TARGETS | _WIDE | _SCALE
GROUPS = {"targets": tuple(_TARGETS), "wide": tuple(_WIDE), "scale": tuple(_SCALE)}
