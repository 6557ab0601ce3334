"""German to Czech, from 1,000 direct pairs and 12,000 of each with English (Kim et al. 2019)."""

import json
from functools import cached_property
from pathlib import Path

from harness.reproduce.lab import Lab, Result, print_table
from harness.reproduce.study import Settings, Study, Test, task

_STEPS = 1_200
_DIRECT = task("de", "cs")


class _Pivots:
    def __init__(self, lab: Lab) -> None:
        self.study = study = Study(lab)
        self.direct_text = study.captions("cs", "de", range(28_000, 29_000))
        files = {
            **study.captions("de", "en", range(12_000)),
            **study.captions("cs", "en", range(12_000, 24_000)),
            **self.direct_text,
        }
        self.corpus = study.corpus(files, "--vocab-size", 4_000)
        self.test = Test(self.corpus, "de", "cs")

    def bilingual(self, source: str, target: str) -> Path:
        return self.study.train(
            self.corpus, {"steps": _STEPS, "tasks": task(source, target)}, dropout=0.1
        )

    @cached_property
    def direct(self) -> Path:
        own = self.study.corpus(self.direct_text, "--vocab-size", 1_000)
        runs = [
            self.study.train(own, {"steps": 700, "tasks": _DIRECT}, dropout=rate)
            for rate in (0.1, 0.3)
        ]
        return self.study.best(self.test, *runs)

    def tuned(self, init: object) -> Path:
        """On the direct pairs."""
        stages = [
            {"steps": 150, "learning_rate": rate, "init": init, "tasks": _DIRECT}
            for rate in (1e-3, 3e-3, 6e-3)
        ]
        return self.study.best(
            self.test, *(self.study.train(self.corpus, s, dropout=0.2) for s in stages)
        )

    def joined(self, **decoder_options: str) -> Path:
        return self.tuned(
            [
                {"model": self.bilingual("de", "en"), "parts": "encoder"},
                {"model": self.bilingual("en", "cs"), "parts": "decoder", **decoder_options},
            ]
        )

    def on_frozen_encoder(self, first: Path) -> Path:
        stage = {"steps": _STEPS, "init": first, "freeze": "encoder", "tasks": task("en", "cs")}
        return self.study.train(self.corpus, stage, dropout=0.1)

    def cross_lingual(self) -> Path:
        tasks = [task("de", "en", weight=2), {"kind": "autoencode", "to": "en"}]
        return self.on_frozen_encoder(
            self.study.train(self.corpus, {"steps": _STEPS * 3 // 2, "tasks": tasks}, dropout=0.1)
        )

    def with_synthetic(self, **options: object) -> Path:
        tasks: list[Settings] = [
            {**_DIRECT, "weight": 0.2},
            task("de", "cs", kind="pivot", via="en", model=self.bilingual("en", "de")),
            task("de", "cs", kind="pivot", via="en", model=self.bilingual("en", "cs"), forward=1),
        ]
        return self.study.train(self.corpus, {**options, "tasks": tasks}, dropout=0.1)

    def pivoting(self) -> float:
        """Through English, by the two parents."""
        text = self.corpus.parent / "text/cs-de"
        lines = text / "test.de"
        for source, target in (("de", "en"), ("en", "cs")):
            model = self.bilingual(source, target)
            output = model.parent / "pivoted.txt"
            self.study.gourmet("translate", model, "--to", target, stdin=lines, stdout=output)
            lines = output
        scores = self.study.gourmet("score", text / "test.cs", "--json", stdin=lines)
        return float(json.loads(scores.text)["bleu"])

    def report(self, models: dict[str, Path]) -> Result:
        """The last is the method."""
        runs = {"Direct pairs only": self.direct, **models}
        scores = [self.study.bleu(model, self.test) for model in runs.values()]
        print_table(["", "BLEU"], [*zip(runs, scores, strict=True), ("Pivoting", self.pivoting())])
        return Result("BLEU", scores[0], scores[-1])


def adapter(lab: Lab) -> Result:
    """German to Czech from two parents' halves and a pivot adapter, against the direct pairs"""
    pivots = _Pivots(lab)
    return pivots.report(
        {"Plain transfer": pivots.joined(), "With the adapter": pivots.joined(adapter="en")}
    )


def stepwise(lab: Lab) -> Result:
    """the same by step-wise pre-training, with a cross-lingual encoder"""
    pivots = _Pivots(lab)
    return pivots.report(
        {
            "Plain transfer": pivots.joined(),
            "Step-wise": pivots.tuned(pivots.on_frozen_encoder(pivots.bilingual("de", "en"))),
            "With a cross-lingual encoder": pivots.tuned(pivots.cross_lingual()),
        }
    )


def synthetic(lab: Lab) -> Result:
    """the same with pairs that are made through English"""
    pivots = _Pivots(lab)
    return pivots.report(
        {
            "Direct and synthetic": pivots.with_synthetic(steps=_STEPS),
            "The same, after step-wise pre-training": pivots.with_synthetic(
                steps=_STEPS // 2, learning_rate=3e-3, init=pivots.cross_lingual()
            ),
        }
    )
