"""Cuts text with Gourmet's vocabulary, for the peers.

A peer's word is the number of a piece, so no peer's idea of white space can split one.
"""

import hashlib
import random
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from harness import texts
from harness.environments import program
from harness.files import cached, read_lines, write_lines
from harness.jobs import TEMPERATURE, Corpus
from harness.options import Options
from harness.process import Command, run
from harness.sides import gourmet

_SPLITS = ("train", "test")
_MIXTURE_PAIRS = 100_000


def derived(options: Options, corpus: Corpus, name: str, build: Callable[[Path], object]) -> Path:
    """A cached folder that is built again when the corpus's vocabulary changes."""
    key = hashlib.sha256(gourmet.vocabulary(options, corpus).read_bytes()).hexdigest()
    return cached(options.cache / corpus.key / name, build, key)


def words(corpus: Corpus) -> list[str]:
    return [str(piece) for piece in range(corpus.pieces)]


def encoder(options: Options, corpus: Corpus, text: Path, out: Path) -> Command:
    model = f"--model={gourmet.vocabulary(options, corpus)}"
    arguments = (program("tools", "spm_encode"), model, "--output_format=id")
    return Command(arguments, stdin=text, stdout=out)


def decode(options: Options, corpus: Corpus, numbers: Path, out: Path) -> Path:
    model = f"--model={gourmet.vocabulary(options, corpus)}"
    arguments = (program("tools", "spm_decode"), model, "--input_format=id")
    run(Command(arguments, stdin=numbers, stdout=out))
    return out


def encoded(options: Options, corpus: Corpus) -> Path:
    """A folder of files named SPLIT.PAIR.LANGUAGE."""

    def build(out: Path) -> None:
        files = {
            f"{split}.{direction.pair}.{direction.source}": read_lines(path)
            for direction, split, path in texts.sides(texts.folder(options, corpus), _SPLITS)
        }
        text = options.scratch / "all.txt"
        write_lines(text, (line for lines in files.values() for line in lines))
        run(encoder(options, corpus, text, text.with_suffix(".ids")))
        numbers = iter(read_lines(text.with_suffix(".ids")))
        for name, lines in files.items():
            write_lines(out / name, islice(numbers, len(lines)))

    return derived(options, corpus, "pieces", build)


def mixture(options: Options, corpus: Corpus) -> Path:
    """A folder with `source`, `target` and `words`, for peers that train on one pair of files.

    Directions are drawn at Gourmet's temperature, and a source starts with its target's language.
    """

    def build(out: Path) -> None:
        folder = encoded(options, corpus)
        directions = texts.directions(texts.folder(options, corpus))
        lines = {way: read_lines(folder / f"train.{way.pair}.{way.source}") for way in directions}
        weights = [len(lines[way]) ** (1 / TEMPERATURE) for way in directions]
        generator = random.Random(1)
        sources, targets = [], []
        for way in generator.choices(directions, weights, k=_MIXTURE_PAIRS):
            row = generator.randrange(len(lines[way]))
            sources.append(f"to_{way.target} {lines[way][row]}")
            targets.append(lines[texts.Direction(way.target, way.source)][row])
        write_lines(out / "source", sources)
        write_lines(out / "target", targets)
        write_lines(out / "words", words(corpus) + sorted({f"to_{w.target}" for w in directions}))

    return derived(options, corpus, "mixture", build)
