"""The corpora that the checks train on."""

import gzip
import random
import re
from pathlib import Path

from gpu_checks.session import Row, Session

# With mini100's sentences this gives about 20 pieces a line and a long tail, as in OPUS-100.
CHANCE_OF_ANOTHER_SENTENCE = 0.5
VOCABULARIES = {"m30k": 4000, "mini100": 64000, "long-64000": 64000, "long-32000": 32000}


def lengthen(mini100: Path, out: Path) -> None:
    """Writes each pair's training text again, with random runs of sentences joined into a line."""
    draw = random.Random(1)
    for folder in sorted((mini100 / "supervised").iterdir()):
        files = sorted(folder.glob("*-train.*.gz"))
        sides = [gzip.decompress(file.read_bytes()).split(b"\n")[:-1] for file in files]
        order = draw.sample(range(len(sides[0])), len(sides[0]))
        ends = [b" " if draw.random() < CHANCE_OF_ANOTHER_SENTENCE else b"\n" for _ in order]
        ends[-1] = b"\n"
        target = out / "supervised" / folder.name
        target.mkdir(parents=True, exist_ok=True)
        for file, lines in zip(files, sides, strict=True):
            text = b"".join(lines[i] + end for i, end in zip(order, ends, strict=True))
            (target / re.sub(r"\.gz$", "", file.name)).write_bytes(text)


def prepare(session: Session) -> list[Row]:
    texts = {"m30k": session.data / "multi30k-zero", "mini100": session.data / "mini100"}
    lengthen(texts["mini100"], session.work / "long")
    for name, pieces in VOCABULARIES.items():
        text = texts.get(name, session.work / "long")
        out = session.work / name
        session.run("prepare", "gourmet", "prepare", text, "--out", out, "--vocab-size", pieces)
    return []
