"""Breton to French from 1,740 pairs, with Apertium's output as a second source."""

import json
import shlex
import shutil

from harness.errors import CannotRunError
from harness.files import read_lines
from harness.process import Command, run
from harness.reproduce.lab import Lab, Result
from harness.reproduce.study import Study, Test, pair, task

_APERTIUM = ["apertium", "-u", "br-fr"]
_MARKER = "7305918264."


def multi_source(lab: Lab) -> Result:
    """a second encoder that reads Apertium's translation, against the pairs alone"""
    if not shutil.which(_APERTIUM[0]):
        raise CannotRunError("it needs Apertium; on Debian, install apertium-br-fr")
    study = Study(lab)
    folder = study.data("br-fr")
    files: dict[str, list[str]] = {}
    for split in ("train", "dev", "test"):
        sides = {code: read_lines(folder / f"{split}.{code}.gz") for code in ("br", "fr")}
        files |= {name: list(lines) for name, lines in pair("br", "fr", split, sides).items()}
    corpus = study.corpus(files, "--vocab-size", 800)
    test = Test(corpus, "br", "fr")
    for split in ("dev", "test"):
        # Apertium breaks some lines in two.
        source = study.file("br", [f"{line}\n{_MARKER}" for line in files[f"br-fr/{split}.br"]])
        outputs = run(Command(_APERTIUM, stdin=source)).text.split(_MARKER)[:-1]
        output = study.file("out", [" ".join(text.split()) for text in outputs])
        reference = study.file("fr", files[f"br-fr/{split}.fr"])
        score = json.loads(study.gourmet("score", reference, "--json", stdin=output).text)
        print(f"Apertium alone, {split} BLEU: {score['bleu']:.2f}")

    stages = (
        {"steps": 600, "tasks": task("br", "fr")},
        {"steps": 1_200, "tasks": task("br", "fr")},
        {"steps": 1_200},
    )
    baseline = study.best(test, *(study.train(corpus, stage, dropout=0.3) for stage in stages))
    aids = {"second_sources": task("br", "fr", command=_APERTIUM)}
    both = study.train(corpus, stages[0], aids=aids, dropout=0.3)
    helped = test.given("--second-command", shlex.join(_APERTIUM))
    return study.compare(
        {"Pairs only": (baseline, test), "Two sources": (both, helped)}, "Two sources"
    )
