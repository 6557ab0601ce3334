"""Low-resource experiments: small corpora cut from the data sets, and runs that are chosen on dev.

Corpora and runs are named by what they are made of, so methods share them, and an experiment that
is cut short goes on later.
"""

import hashlib
import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from harness import texts
from harness.files import cached, read_lines, say, write_lines
from harness.process import Argument, Outcome, run
from harness.reproduce.lab import Lab, Result, Scores, print_table
from harness.sides import gourmet

Lines = Sequence[str]
Texts = Mapping[str, Lines]  # By file name, such as "de-en/train.de".
Settings = Mapping[str, Any]

STEP_TOKENS = 1_024


def pair(first: str, second: str, split: str, sides: Texts, rows: Sequence[int] = ()) -> Texts:
    """Those rows, or all, of two line-aligned `sides`, which are by language."""
    rows = rows or range(len(sides[first]))
    return {
        f"{first}-{second}/{split}.{code}": [sides[code][row] for row in rows]
        for code in (first, second)
    }


def task(sources: str | Lines, targets: str | Lines, **options: object) -> Settings:
    return {"from": sources, "to": targets, **options}


def _name(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:12]


@dataclass(frozen=True)
class Test:
    """The directions that models are compared on."""

    corpus: Path
    sources: str
    targets: str
    flags: tuple[Argument, ...] = ()

    def given(self, *flags: Argument) -> "Test":
        return replace(self, flags=self.flags + flags)


@dataclass(frozen=True)
class Study:
    lab: Lab

    def gourmet(
        self, *arguments: Argument, stdin: Path | None = None, stdout: Path | None = None
    ) -> Outcome:
        return run(gourmet.command(self.lab.options, *arguments, stdin=stdin, stdout=stdout))

    def data(self, name: str) -> Path:
        return texts.data_set(self.lab.options, name)

    def multi30k(self, split: str) -> Texts:
        folder = self.data("multi30k")
        return {
            code: read_lines(folder / f"{split}.{code}.gz") for code in ("cs", "de", "en", "fr")
        }

    def captions(self, first: str, second: str, rows: Sequence[int]) -> Texts:
        """Those training rows of Multi30k, with its dev and test sets."""
        return {
            **pair(first, second, "train", self.multi30k("train"), rows),
            **pair(first, second, "dev", self.multi30k("dev")),
            **pair(first, second, "test", self.multi30k("test")),
        }

    def corpus(
        self,
        files: Texts,
        *flags: Argument,
        added_to: Path | None = None,
        monolingual: Texts | None = None,
    ) -> Path:
        def build(out: Path) -> None:
            for name, lines in files.items():
                write_lines(out / "text" / name, lines)
            if added_to:
                shutil.copytree(added_to, out / "corpus")
            mode: list[Argument] = ["--add"] if added_to else []
            for name, lines in (monolingual or {}).items():
                mode += ["--mono", write_lines(out / "monolingual" / name, lines)]
            self.gourmet("prepare", out / "text", "--out", out / "corpus", *mode, *flags)

        return (
            cached(self._folder(_name({**files, **(monolingual or {})}, flags, added_to)), build)
            / "corpus"
        )

    def train(
        self, corpus: Path, *stages: Settings, aids: Settings | None = None, **model: object
    ) -> Path:
        """`tiny` with the defaults, but for the options of `model`. `aids` are top-level keys."""
        options = self.lab.options
        configuration = {
            "run": "run",
            "corpus": corpus,
            "seed": self.lab.seed,
            "model": {"preset": "tiny", **model},
            "train": {"batch_tokens": STEP_TOKENS},
            "validation": {"every": 0},
            "stages": stages,
            **(aids or {}),
        }
        folder = self._folder(_name(configuration))

        if not (folder / "seconds").exists():
            say(f"training {folder / 'run'}")
            write_lines(folder / "run.yaml", [json.dumps(configuration, default=str)])
            layout = gourmet.layout(options, options.cores)
            flags = ("--ranks", layout.ranks, f"threads={layout.threads}")
            outcome = self.gourmet("train", folder / "run.yaml", *flags)
            (folder / "seconds").write_text(f"{outcome.seconds:.0f}\n")
        return folder / "run"

    def file(self, name: str, lines: Lines) -> Path:
        return (
            cached(self._folder(_name(name, lines)), lambda out: write_lines(out / name, lines))
            / name
        )

    def evaluate(self, model: Path, test: Test, split: str = "test") -> Scores:
        """With a beam of 4, unless the test's flags say otherwise."""
        arguments: list[Argument] = ["evaluate", model, test.corpus, "--split", split, "--json"]
        arguments += ["--from", test.sources, "--to", test.targets, *test.flags]
        return dict(json.loads(self.gourmet(*arguments, "--threads", self.lab.options.cores).text))

    def bleu(self, model: Path, test: Test, split: str = "test") -> float:
        """The mean over the directions."""
        return float(self.evaluate(model, test, split)["bleu"])

    def speed(self, model: Path) -> float:
        """Target tokens a second, over the run."""
        last = json.loads(read_lines(model / "metrics.jsonl")[-1])
        return float(last["target_tokens"] / last["seconds"])

    def best(self, test: Test, *models: Path) -> Path:
        """On the dev sets."""
        scores = {model: self.bleu(model, test, "dev") for model in models}
        say("dev BLEU: " + ", ".join(f"{score:.2f}" for score in scores.values()))
        return max(scores, key=lambda model: scores[model])

    def compare(self, runs: Mapping[str, tuple[Path, Test]], method: str) -> Result:
        """Prints a table. The first run is the baseline."""
        scores = {name: self.bleu(*run) for name, run in runs.items()}
        print_table(
            ["", "Dev BLEU", "Test BLEU", "Tokens/s"],
            [
                [name, self.bleu(model, test, "dev"), scores[name], f"{self.speed(model):.0f}"]
                for name, (model, test) in runs.items()
            ],
        )
        return Result("BLEU", next(iter(scores.values())), scores[method])

    def _folder(self, name: str) -> Path:
        return self.lab.options.gourmet_cache / "studies" / name
