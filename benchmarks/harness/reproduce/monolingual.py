"""German to English from 4,000 pairs, and 12,500 other captions in each language."""

from functools import cached_property
from pathlib import Path

from harness.reproduce.lab import Lab, Result, print_table
from harness.reproduce.study import Settings, Study, Test, task

_PAIRS = 4_000
_FORWARD, _BACKWARD = task("de", "en"), task("en", "de")


class _Captions:
    def __init__(self, lab: Lab) -> None:
        self.study = study = Study(lab)
        self.pairs = study.captions("de", "en", range(_PAIRS))
        rest = study.multi30k("train")
        alone = {"train.de": rest["de"][_PAIRS::2], "train.en": rest["en"][_PAIRS + 1 :: 2]}
        self.corpus = study.corpus(self.pairs, "--vocab-size", 2_500, monolingual=alone)
        self.test = Test(self.corpus, "de", "en")

    @cached_property
    def first(self) -> Path:
        """Both ways, on the pairs alone."""
        return self.study.train(self.corpus, {"steps": 1_600}, dropout=0.2)

    @cached_property
    def baseline(self) -> Path:
        """The best that the pairs alone give: in one direction, or in both and then one."""
        own = self.study.corpus(self.pairs, "--vocab-size", 1_500)
        one_way = self.study.train(own, {"steps": 1_600, "tasks": _FORWARD}, dropout=0.3)
        return self.study.best(
            self.test, one_way, self.first, self.after(self.first, 400, _FORWARD, dropout=0.3)
        )

    def after(self, parent: Path, steps: int, *tasks: Settings, dropout: float = 0.1) -> Path:
        stage = {"steps": steps, "learning_rate": 4e-3, "init": parent, "tasks": tasks}
        return self.study.train(self.corpus, stage, dropout=dropout)

    def round(self, parent: Path, real: Settings = _FORWARD, **options: object) -> Path:
        return self.after(
            parent, 800, real, {**real, "kind": "backtranslate", "weight": 2, **options}
        )

    def report(self, models: dict[str, Path], method: str) -> Result:
        runs = {"Pairs only": self.baseline, **models}
        scores = {name: self.study.bleu(model, self.test) for name, model in runs.items()}
        print_table(
            ["", "Dev BLEU", "Test BLEU", "Tokens/s"],
            [
                [
                    name,
                    self.study.bleu(model, self.test, "dev"),
                    scores[name],
                    f"{self.study.speed(model):.0f}",
                ]
                for name, model in runs.items()
            ],
        )
        return Result("BLEU", scores["Pairs only"], scores[method])


def back_translation(lab: Lab) -> Result:
    """back-translated monolingual captions by four kinds of search, against the pairs alone"""
    captions = _Captions(lab)
    searches = ("beam", "n_best", "sample", "restricted")
    return captions.report(
        {s: captions.round(captions.first, search=s) for s in searches}, "restricted"
    )


def iterative(lab: Lab) -> Result:
    """the same with a round in the other direction first, and a last stage on real pairs"""
    captions = _Captions(lab)
    better = captions.round(captions.first, _BACKWARD)
    second = captions.round(captions.first, model=better)
    stage = {"steps": 60, "learning_rate": 5e-4, "init": second, "tasks": _FORWARD}
    return captions.report(
        {
            "One round": captions.round(captions.first, search="restricted"),
            "Two rounds": second,
            "Then real pairs": captions.study.train(captions.corpus, stage, dropout=0.1),
        },
        "Then real pairs",
    )


def mbart(lab: Lab) -> Result:
    """denoising both languages' monolingual text first, against the pairs alone"""
    captions = _Captions(lab)
    stage = {"steps": 2_000, "tasks": {"kind": "autoencode", "spans": 0.35}}
    denoiser = captions.study.train(captions.corpus, stage)
    return captions.report({"mBART": captions.after(denoiser, 800, _FORWARD, dropout=0.3)}, "mBART")
