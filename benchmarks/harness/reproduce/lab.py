"""Trains and scores models, and keeps them: an experiment that is cut short goes on later."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from harness.files import say
from harness.jobs import Corpus
from harness.options import Options
from harness.process import Argument, run
from harness.sides import gourmet

Scores = dict[str, Any]  # What `gourmet evaluate --json` prints.


class Result(NamedTuple):
    metric: str
    baseline: float
    result: float


@dataclass(frozen=True)
class Recipe:
    """`tiny` with the defaults, but for `settings`."""

    name: str
    corpus: Corpus
    step_tokens: int
    steps: int
    settings: tuple[str, ...] = ()
    robt_steps: int = 0
    robt_options: tuple[tuple[str, str], ...] = ()
    parent: "Recipe | None" = None

    def varied(self, name: str, *settings: str) -> "Recipe":
        return replace(self, name=name, settings=self.settings + settings)

    def then_robt(self, steps: int, **options: str) -> "Recipe":
        name = "-".join((self.name, "robt", str(steps), *options.values()))
        pairs = tuple(options.items())
        return replace(self, name=name, robt_steps=steps, robt_options=pairs, parent=self)

    def stages(self) -> list[gourmet.Stage]:
        tasks = [{"kind": "translate"}, {"kind": "robt", **dict(self.robt_options)}]
        robt: list[gourmet.Stage] = [{"steps": self.robt_steps, "tasks": tasks}]
        return [{"steps": self.steps}, *(robt if self.robt_steps else [])]


@dataclass(frozen=True)
class Lab:
    options: Options
    seed: int

    def folder(self, recipe: Recipe) -> Path:
        name = f"{recipe.corpus.name}-{recipe.steps}-{recipe.name}-seed-{self.seed}"
        return self.options.gourmet_cache / "reproduce" / name

    def forget(self, *recipes: Recipe) -> None:
        for recipe in recipes:
            shutil.rmtree(self.folder(recipe), ignore_errors=True)

    def train(self, recipe: Recipe) -> float:
        """Returns the seconds that it took now: next to none for a finished run."""
        folder = self.folder(recipe)
        if recipe.parent and not folder.exists():
            self.train(recipe.parent)
            shutil.copytree(self.folder(recipe.parent), folder)
        folder.mkdir(parents=True, exist_ok=True)
        layout = gourmet.layout(self.options, self.options.cores)
        configuration = {
            "run": "run",
            "corpus": str(gourmet.prepared(self.options, recipe.corpus)),
            "seed": self.seed,
            "threads": layout.threads,
            "model": {"preset": "tiny"},
            "train": {"batch_tokens": recipe.step_tokens},
            "validation": {"every": 0},
            "stages": recipe.stages(),
        }
        (folder / "run.yaml").write_text(json.dumps(configuration, indent=2))
        say(f"training {folder / 'run'}")
        arguments: list[Argument] = [folder / "run.yaml", "--ranks", layout.ranks, *recipe.settings]
        return run(gourmet.command(self.options, "train", *arguments)).seconds

    def scores(self, recipe: Recipe, *flags: Argument) -> Scores:
        """By greedy search, on the test sets unless the flags say otherwise."""
        self.train(recipe)
        model, corpus = self.folder(recipe) / "run", gourmet.prepared(self.options, recipe.corpus)
        flags += ("--beam", 1, "--threads", self.options.cores, "--json")
        outcome = run(gourmet.command(self.options, "evaluate", model, corpus, *flags))
        return dict(json.loads(outcome.text))


def print_table(header: Sequence[str], rows: Sequence[Sequence[str | float]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(c if isinstance(c, str) else f"{c:.2f}" for c in row), "|")
    print(flush=True)
