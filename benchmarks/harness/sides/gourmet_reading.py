"""`prepare` on the same text in each format."""

from pathlib import Path

from harness import environments, texts
from harness.files import cached, empty_folder, read_lines, write_lines
from harness.jobs import MULTI30K
from harness.options import Options
from harness.process import Command, run
from harness.samples import Sample, command_sample
from harness.sides import gourmet


def plain(options: Options, pairs: int) -> Path:
    """Each line joins two captions, so that all differ."""

    def build(out: Path) -> None:
        for language in ("de", "en"):
            folder = texts.folder(options, MULTI30K) / "supervised/de-en"
            lines = read_lines(folder / f"opus.de-en-train.{language}.gz")
            size = len(lines)
            joined = (
                f"{lines[i % size]} {lines[(i + 1 + i // size) % size]}" for i in range(pairs)
            )
            write_lines(out / f"train.{language}", joined)

    return cached(options.cache / f"formats-{pairs}/text", build)


def prepare(options: Options, form: str, pairs: int, *flags: str) -> Sample:
    original = plain(options, pairs)

    def save(out: Path) -> None:
        run(Command([*environments.driver("arrow", "text_formats.py"), original, out, form]))

    text = cached(original.with_name(form), save) / form
    out = empty_folder(options.scratch / "prepare") / "corpus"
    vocabulary = gourmet.vocabulary(options, MULTI30K)
    return command_sample(
        run(gourmet.command(options, "prepare", text, "--out", out, "--vocab", vocabulary, *flags))
    )
