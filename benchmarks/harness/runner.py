"""Runs the sides of rows in alternation, and compares their figures."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field

from harness.errors import CannotRunError
from harness.files import say
from harness.options import Options
from harness.rows import Call, Row, Side, Target
from harness.samples import Figure, Sample

_LOWER_IS_BETTER = (Figure.SECONDS, Figure.START_UP, Figure.MEMORY)


@dataclass
class Series:
    """The samples of one call, a round each, or why there are none."""

    samples: list[Sample] = field(default_factory=list)
    error: str = ""

    def values(self, figure: Figure) -> list[float]:
        return [sample.figures[figure] for sample in self.samples if figure in sample.figures]

    def median(self, figure: Figure) -> float | None:
        values = self.values(figure)
        return statistics.median(values) if values else None


class Runner:
    def __init__(self, options: Options, core_flops: float) -> None:
        self._options = options
        self._core_flops = core_flops
        self._series: dict[Call, Series] = {}

    def sides(self, row: Row) -> Sequence[Side]:
        """Gourmet's side, then the others that --peers allows."""
        return [row.ours, *(s for s in row.others if s.peer in (None, *self._options.peers))]

    def series(self, side: Side) -> Series:
        return self._series.setdefault(side.call, Series())

    def run(self, row: Row) -> None:
        """Odd rounds take the sides in reverse, so that a drifting machine favours none."""
        for turn in range(self._options.rounds):
            for side in self.sides(row)[:: -1 if turn % 2 else 1]:
                series = self.series(side)
                if len(series.samples) > turn or series.error:
                    continue
                say(f"{row.title}: {side.name}, round {turn + 1}")
                try:
                    series.samples.append(side.call.function(self._options, *side.call.arguments))
                except CannotRunError as error:
                    series.error = str(error)

    def share(self, side: Side) -> float | None:
        """Of the ceiling of the cores that the side was given."""
        flops = self.series(side).median(Figure.FLOPS)
        return None if flops is None else flops / self._core_flops

    def ratio(self, row: Row, other: Side) -> float | None:
        """Above 1 when Gourmet is ahead."""
        mine, theirs = (self.series(side).median(row.figure) for side in (row.ours, other))
        if not mine or not theirs:
            return None
        return theirs / mine if row.figure in _LOWER_IS_BETTER else mine / theirs

    def met(self, row: Row, target: Target) -> bool | None:
        """None when a figure is missing."""
        value = self._quantity(row, target)
        return None if value is None else target.least <= value <= target.most

    def _quantity(self, row: Row, target: Target) -> float | None:
        if isinstance(target.quantity, Figure):
            return self.series(row.ours).median(target.quantity)
        if target.quantity == "share":
            return self.share(row.ours)
        others = self.sides(row)[1:]
        if target.quantity == "ratio":
            return min(filter(None, (self.ratio(row, side) for side in others)), default=None)
        mine = self.series(row.ours).median(row.figure)
        best = max(
            (v for side in others for v in self.series(side).values(row.figure)), default=None
        )
        return None if mine is None or best is None else mine - best
