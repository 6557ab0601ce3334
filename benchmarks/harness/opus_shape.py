"""Text with the pairs, sizes and line length of OPUS-100, joined from sentences of mini100."""

import csv
import random
import shutil
from collections.abc import Iterator
from itertools import count, product
from pathlib import Path

from harness import texts
from harness.files import cached, read_lines
from harness.jobs import MINI100
from harness.options import Options

# On both sides of a line. Pairs whose sentences are shorter bring the mean down to OPUS-100's 128.
_MOST_BYTES = 132


def text(options: Options, fraction: float) -> Path:
    """A folder in OPUS-100's layout with that fraction of each pair's lines, all different."""
    mini100 = texts.folder(options, MINI100)

    def build(out: Path) -> None:
        with (options.data / "opus100-sizes.tsv").open() as table:
            rows = [row for row in csv.DictReader(table, delimiter="\t") if int(row["train"])]
        for row in rows:
            _write_pair(mini100, out, row["pair"], int(row["train"]), fraction)

    return cached(options.cache / f"opus-shape-{fraction:g}" / "text", build)


def _write_pair(mini100: Path, out: Path, pair: str, full_size: int, fraction: float) -> None:
    languages = pair.split("-")
    sides = [read_lines(texts.file(mini100, pair, "train", language)) for language in languages]
    sentences = sorted(set(zip(*sides, strict=True)))
    parts = next(parts for parts in count(2) if len(sentences) ** parts >= full_size)
    sentences = _short_enough(sentences, parts, full_size)
    for side, language in enumerate(languages):
        path = texts.file(out, pair, "train", language).with_suffix("")
        path.parent.mkdir(parents=True, exist_ok=True)
        own = [sentence[side].encode() for sentence in sentences]
        with path.open("wb") as file:
            file.writelines(_joined(own, parts, round(full_size * fraction)))
        for split in ("dev", "test"):
            if (held_out := texts.file(mini100, pair, split, language)).exists():
                shutil.copyfile(held_out, texts.file(out, pair, split, language))


def _short_enough(pairs: list[tuple[str, str]], parts: int, lines: int) -> list[tuple[str, str]]:
    """Drops the longest, while enough are left to make so many lines. The order is random."""

    def size(pair: tuple[str, str]) -> int:
        return len("".join(pair).encode()) + 2

    pairs = sorted(pairs, key=size)
    total = sum(map(size, pairs))
    while total / len(pairs) * parts > _MOST_BYTES and (len(pairs) - 1) ** parts >= lines:
        total -= size(pairs.pop())
    random.Random(1).shuffle(pairs)
    return pairs


def _joined(sentences: list[bytes], parts: int, lines: int) -> Iterator[bytes]:
    """Each block joins every sentence to those at one set of distances from it."""
    inner, last = [each + b" " for each in sentences], [each + b"\n" for each in sentences]
    block = [b""] * (parts * len(sentences))
    for distances in product(range(len(sentences)), repeat=parts - 1):
        if lines <= 0:
            return
        for part, distance in enumerate((-1, *distances)):
            column = last if part == parts - 1 else inner
            block[part::parts] = column[distance:] + column[:distance]
        yield b"".join(block[: parts * lines])
        lines -= len(sentences)
