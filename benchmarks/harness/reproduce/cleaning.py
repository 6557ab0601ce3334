"""What is done to the text before training."""

import json
import random
from pathlib import Path

from harness import texts
from harness.files import read_lines
from harness.process import Command, run
from harness.reproduce.lab import Lab, Result, print_table
from harness.reproduce.study import Study, Test, Texts, task


def _mini100(study: Study, code: str) -> Texts:
    root, pair = study.data("mini100"), f"en-{code}"
    return {
        f"{pair}/{split}.{side}": read_lines(texts.file(root, pair, split, side))
        for split in texts.SPLITS
        for side in ("en", code)
    }


def transliteration(lab: Lab) -> Result:
    """Gujarati to English helped by Hindi, in Gujarati letters and in its own"""
    study = Study(lab)
    gujarati = _mini100(study, "gu")
    both = {**gujarati, **_mini100(study, "hi")}
    alone = study.corpus(gujarati, "--vocab-size", 2_000)
    test = Test(alone, "gu", "en")

    def trained(corpus: Path, steps: int) -> list[float]:
        parent = study.train(corpus, {"steps": steps, "tasks": {"to": "en"}}, dropout=0.1)
        stage = {"steps": 400, "learning_rate": 3e-3, "init": parent, "tasks": task("gu", "en")}
        model = study.train(corpus, stage, dropout=0.1)
        return [study.bleu(model, test, split) for split in ("dev", "test")]

    rows = {
        "Gujarati alone": trained(alone, 700),
        "With Hindi": trained(study.corpus(both, "--vocab-size", 3_000), 1_200),
        "With Hindi in Gujarati letters": trained(
            study.corpus(both, "--vocab-size", 3_000, "--transliterate", "hi=Gujarati"), 1_200
        ),
    }
    print_table(["BLEU", "Dev", "Test"], [[name, *row] for name, row in rows.items()])
    return Result("BLEU", rows["With Hindi"][1], rows["With Hindi in Gujarati letters"][1])


def _kept_targets(study: Study, corpus: Path) -> set[str]:
    probe = study.lab.options.gourmet.with_name("scale-probe")
    return set(json.loads(run(Command([probe, "sentences", corpus])).text)["en"])


def alignment_filter(lab: Lab) -> Result:
    """German to English with a fifth of the pairs misaligned, with and without the filter"""
    study = Study(lab)
    files = dict(study.captions("de", "en", range(8_000)))
    english = list(files["de-en/train.en"])
    rows = random.Random(0).sample(range(len(english)), len(english) // 5)
    planted = [english[row] for row in rows]
    for row, sentence in zip(rows, planted[1:] + planted[:1], strict=True):
        english[row] = sentence
    files["de-en/train.en"] = english

    table: dict[str, list[float]] = {}
    for name, flags in {
        "No filter": (),
        "By distance": ("--drop-misaligned", 0.2, "--alignment-score", "distance"),
        "By likelihood": ("--drop-misaligned", 0.2),
    }.items():
        corpus = study.corpus(files, "--vocab-size", 2_500, *flags)
        kept = _kept_targets(study, corpus)
        model = study.train(corpus, {"steps": 800, "tasks": task("de", "en")}, dropout=0.1)
        removed = 100 * sum(sentence not in kept for sentence in planted) / len(planted)
        table[name] = [removed, study.bleu(model, Test(corpus, "de", "en"))]
    print_table(
        ["", "Misaligned pairs removed, %", "BLEU"], [[n, *row] for n, row in table.items()]
    )
    return Result("BLEU", table["No filter"][1], table["By likelihood"][1])
