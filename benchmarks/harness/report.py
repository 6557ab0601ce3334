"""The results, as a table for people and as JSON."""

import platform
import re
from collections.abc import Sequence
from pathlib import Path

from harness.rows import Row, Side
from harness.runner import Runner
from harness.samples import Figure

_HEADER = ("Measure", "Side", "Figure", "Ratio", "Target", "Peak memory", "Of ceiling", "Note")
_VERDICTS = {True: "met", False: "MISSED", None: "unknown"}
_FORMATS = {
    Figure.RATE: "{:,.0f} tokens/s",
    Figure.SECONDS: "{:,.2f} s",
    Figure.START_UP: "{:,.2f} s",
    Figure.BLEU: "{:.2f} BLEU",
    Figure.POOL_SHARE: "{:.0%} from the pool",
    Figure.SHARE: "{:.2%}",
}


def processor() -> str:
    match = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else platform.machine()


def _format(figure: Figure, value: float | None) -> str:
    if value is None:
        return ""
    if figure is Figure.MEMORY:
        return f"{value / 2**20:,.0f} MiB"
    return _FORMATS[figure].format(value)


def _note(runner: Runner, row: Row, side: Side) -> str:
    series = runner.series(side)
    notes = [sample.note for sample in series.samples[:1]]
    notes += [
        _format(figure, series.median(figure))
        for figure in (Figure.BLEU, Figure.POOL_SHARE)
        if figure is not row.figure
    ]
    values = series.values(row.figure)
    if len(values) > 1 and max(values) > 0:
        notes.append(f"spread {1 - min(values) / max(values):.0%}")
    if series.error:
        notes.append("cannot run: see below")
    return "; ".join(filter(None, notes))


def _cells(runner: Runner, row: Row, side: Side) -> Sequence[str]:
    series, first = runner.series(side), side is row.ours
    ratio, share = None if first else runner.ratio(row, side), runner.share(side)
    targets = (f"{target.text}: {_VERDICTS[runner.met(row, target)]}" for target in row.targets)
    return (
        row.title if first else "",
        side.name,
        _format(row.figure, series.median(row.figure)),
        "" if ratio is None else f"{ratio:.2f}x",
        "; ".join(targets) if first else "",
        _format(Figure.MEMORY, series.median(Figure.MEMORY)),
        "" if share is None or row.figure is not Figure.RATE else f"{share:.0%}",
        _note(runner, row, side),
    )


def table(runner: Runner, rows: Sequence[Row]) -> str:
    """Markdown, followed by the reasons of the sides that could not run."""
    sides = [(row, side) for row in rows for side in runner.sides(row)]
    lines = [_HEADER, *(_cells(runner, row, side) for row, side in sides)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    text = [f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines]
    errors = {runner.series(side).error: side.name for _, side in sides}
    text += [f"\n{name} cannot run: {error}" for error, name in errors.items() if error]
    return "\n".join(text)


def record(runner: Runner, row: Row) -> dict[str, object]:
    """The row for JSON, with the figures of every round."""
    return {
        "title": row.title,
        "figure": row.figure,
        "targets": {target.text: runner.met(row, target) for target in row.targets},
        "sides": [
            {
                "name": side.name,
                "value": runner.series(side).median(row.figure),
                "ratio": None if side is row.ours else runner.ratio(row, side),
                "share_of_ceiling": runner.share(side),
                "rounds": [{**s.figures, "note": s.note} for s in runner.series(side).samples],
                "error": runner.series(side).error or None,
            }
            for side in runner.sides(row)
        ],
    }
