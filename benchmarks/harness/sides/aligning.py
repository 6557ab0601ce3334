"""Gourmet's alignment filter and fast_align, on the same pieces."""

from pathlib import Path

from harness import environments, pieces
from harness.files import empty_folder, read_lines, write_lines
from harness.jobs import MULTI30K
from harness.options import Options
from harness.process import Command, run
from harness.samples import Sample, command_sample
from harness.sides import gourmet_reading


def filtering(options: Options, pairs: int) -> Sample:
    """From the text to a corpus."""
    return gourmet_reading.prepare(options, "plain", pairs, "--drop-misaligned", "0.1")


def fast_align(options: Options, pairs: int) -> Sample:
    """Only the training, from text that is already cut."""
    text = gourmet_reading.plain(options, pairs)

    def build(out: Path) -> None:
        for side in ("de", "en"):
            run(pieces.encoder(options, MULTI30K, text / f"train.{side}", out / side))
        both = zip(read_lines(out / "de"), read_lines(out / "en"), strict=True)
        write_lines(out / "both", map(" ||| ".join, both))

    both = pieces.derived(options, MULTI30K, f"fast-align-{pairs}", build) / "both"
    out = empty_folder(options.scratch / "fast-align")
    arguments = [
        *environments.driver("fast_align", "fast_align.py"),
        both,
        out / "one",
        out / "other",
    ]
    return command_sample(run(Command(arguments, environments.thread_limit(options.cores))))
