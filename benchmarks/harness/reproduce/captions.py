"""German to English from 4,000 pairs, and 12,500 other captions in each language."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from harness.reproduce.lab import Lab, Result
from harness.reproduce.study import Settings, Study, Test, task

_PAIRS = 4_000
FORWARD, BACKWARD = task("de", "en"), task("en", "de")


class Captions:
    def __init__(self, lab: Lab) -> None:
        self.study = study = Study(lab)
        self.pairs = study.captions("de", "en", range(_PAIRS))
        rest = study.multi30k("train")
        self.alone = {"train.de": rest["de"][_PAIRS::2], "train.en": rest["en"][_PAIRS + 1 :: 2]}
        self.corpus = study.corpus(self.pairs, "--vocab-size", 2_500, monolingual=self.alone)
        self.test = Test(self.corpus, "de", "en")

    def both_ways(self, *tasks: Settings, aids: Settings | None = None, **model: object) -> Path:
        stage = {"steps": 1_600, **({"tasks": tasks} if tasks else {})}
        return self.study.train(self.corpus, stage, aids=aids, dropout=0.2, **model)

    @cached_property
    def first(self) -> Path:
        """On the pairs alone."""
        return self.both_ways()

    @cached_property
    def baseline(self) -> Path:
        """The best that the pairs alone give: in one direction, or in both and then one."""
        own = self.study.corpus(self.pairs, "--vocab-size", 1_500)
        one_way = self.study.train(own, {"steps": 1_600, "tasks": FORWARD}, dropout=0.3)
        return self.study.best(
            self.test, one_way, self.first, self.after(self.first, 400, FORWARD, dropout=0.3)
        )

    def after(
        self,
        parent: Path | Settings,
        steps: int,
        *tasks: Settings,
        dropout: float = 0.1,
        stage: Settings | None = None,
        aids: Settings | None = None,
        **model: object,
    ) -> Path:
        own = {
            "steps": steps,
            "learning_rate": 4e-3,
            "init": parent,
            **(stage or {}),
            "tasks": tasks,
        }
        return self.study.train(self.corpus, own, aids=aids, dropout=dropout, **model)

    def report(self, models: Mapping[str, Path | tuple[Path, Test]], method: str) -> Result:
        runs = {"Pairs only": self.baseline, **models}
        return self.study.compare(
            {
                name: (run, self.test) if isinstance(run, Path) else run
                for name, run in runs.items()
            },
            method,
        )
