"""Finds the raw text of the benchmarks, all of it in the layout of OPUS-100."""

from collections.abc import Callable, Iterator
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from harness.errors import CannotRunError
from harness.files import cached, read_lines, write_lines
from harness.jobs import BIBLE, BRETON, MINI100, Corpus, Decoding
from harness.options import Options

SPLITS = ("train", "dev", "test")
_BIBLE_LANGUAGES = {"de": "deu", "es": "spa", "fi": "fin", "hu": "hun"}
_HELD_OUT_VERSES = 100


class Direction(NamedTuple):
    source: str
    target: str

    @property
    def name(self) -> str:
        return f"{self.source}-{self.target}"

    @property
    def pair(self) -> str:
        return "-".join(sorted(self))


def data_set(options: Options, name: str) -> Path:
    path = options.data / name
    if not path.is_dir():
        raise CannotRunError(f"{path} is missing; --data names the folder that holds {name}")
    return path


def folder(options: Options, corpus: Corpus) -> Path:
    """The corpus's text. A set that comes in another layout is rewritten once."""
    original = data_set(options, corpus.name)
    rewrite = {BIBLE: _rewrite_bible, BRETON: _rewrite_breton}.get(corpus)
    if not rewrite:
        return original
    return cached(options.cache / corpus.name / "text", lambda out: rewrite(original, out))


def file(root: Path, pair: str, split: str, language: str) -> Path:
    return root / "supervised" / pair / f"opus.{pair}-{split}.{language}.gz"


def directions(root: Path) -> list[Direction]:
    """Every supervised pair, both ways."""
    pairs = [path.name.split("-") for path in sorted((root / "supervised").iterdir())]
    return [Direction(*way) for pair in pairs for way in (pair, pair[::-1])]


def sides(root: Path, splits: tuple[str, ...]) -> Iterator[tuple[Direction, str, Path]]:
    """Each supervised file of these splits, with the direction whose source it is."""
    for direction in directions(root):
        for split in splits:
            path = file(root, direction.pair, split, direction.source)
            if path.exists():
                yield direction, split, path


def _rewrite_bible(original: Path, out: Path) -> None:
    english = read_lines(original / "eng.txt.gz")
    held = _HELD_OUT_VERSES
    for language, code in _BIBLE_LANGUAGES.items():
        verses = zip(english, read_lines(original / f"{code}.txt.gz"), strict=True)
        whole = [verse for verse in verses if all(verse)]
        parts = (whole[2 * held :], whole[:held], whole[held : 2 * held])
        for split, part in zip(SPLITS, parts, strict=True):
            for column, side in enumerate(("en", language)):
                path = file(out, Direction("en", language).pair, split, side)
                write_lines(path, (verse[column] for verse in part))


def _rewrite_breton(original: Path, out: Path) -> None:
    for split in SPLITS:
        for side in ("br", "fr"):
            lines = read_lines(original / f"{split}.{side}.gz")
            write_lines(file(out, "br-fr", split, side), lines)


def _sentences(options: Options) -> list[str]:
    """The English test sentences of mini100, taken from each pair in turn."""
    tests = [
        read_lines(path)
        for direction, _, path in sides(folder(options, MINI100), ("test",))
        if direction.source == "en"
    ]
    return [test[row] for row in range(max(map(len, tests))) for test in tests if row < len(test)]


def _verses(options: Options) -> list[str]:
    """English verses, the longest first."""
    verses = read_lines(data_set(options, BIBLE.name) / "eng.txt.gz")
    return sorted(filter(None, verses), key=len, reverse=True)


SOURCES: dict[str, Callable[[Options], list[str]]] = {"sentences": _sentences, "verses": _verses}


def english(options: Options, text: str, count: int) -> Path:
    """A file with so many lines of one of `SOURCES`, which repeats if it is too short."""
    lines = islice(cycle(SOURCES[text](options)), count)
    return write_lines(options.scratch / f"{text}-{count}.txt", lines)


def source(options: Options, job: Decoding) -> Path:
    return english(options, job.text, job.sentences)
