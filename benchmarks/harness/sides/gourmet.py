"""Gourmet, through its command line."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import texts
from harness.errors import CannotRunError
from harness.files import cached, empty_folder, read_lines, write_lines
from harness.jobs import DROPOUT, TEMPERATURE, Corpus, Decoding, Model, Training
from harness.options import Options
from harness.process import Argument, Command, Outcome, run
from harness.samples import Sample, Step, command_sample, decoding_sample, training_sample

Stage = Mapping[str, object]

TARGET_LANGUAGE = "de"
_NEVER = 1_000_000


@dataclass(frozen=True)
class Variant:
    """Departures from the default configuration."""

    name: str
    settings: tuple[str, ...] = ()


DEFAULTS = Variant("defaults")
SHARED_LAYERS = Variant("shared", ("model.language_norm=false", "model.language_map=false"))
PLAIN = Variant(
    "plain",
    (
        *SHARED_LAYERS.settings,
        "model.language_vocabulary=false",
        f"model.dropout={DROPOUT}",
        "train.optimizer=adamw",
        "precision=fp32",
    ),
)


@dataclass(frozen=True)
class Layout:
    ranks: int
    threads: int  # Of each rank.
    pool: int = 0


@dataclass(frozen=True)
class Run:
    """A finished call of `gourmet train`."""

    outcome: Outcome
    metrics: list[dict[str, Any]]  # Of the steps that this call made.
    first_step_seconds: float  # From the call until the first of them was logged.

    def steps(self) -> list[Step]:
        offset = self.first_step_seconds - self.metrics[0]["seconds"]
        return [Step(m["seconds"] + offset, m["target_tokens"], m["flops"]) for m in self.metrics]


def command(
    options: Options, *arguments: Argument, stdin: Path | None = None, stdout: Path | None = None
) -> Command:
    if not options.gourmet.exists():
        raise CannotRunError(f"{options.gourmet} is missing; build it with `make`")
    return Command([options.gourmet, *arguments], stdin=stdin, stdout=stdout)


def layout(options: Options, cores: int) -> Layout:
    """Spreads the cores over as many ranks as --ranks allows."""
    ranks = min(options.ranks, cores)
    return Layout(ranks, cores // ranks)


def _prepare(options: Options, corpus: Corpus, out: Path, *flags: Argument) -> Outcome:
    return run(command(options, "prepare", texts.folder(options, corpus), "--out", out, *flags))


def prepare(options: Options, corpus: Corpus, threads: int, learn_vocabulary: bool) -> Sample:
    flags: list[Argument] = ["--vocab-size", corpus.pieces]
    if not learn_vocabulary:
        flags = ["--vocab", vocabulary(options, corpus)]
    out = empty_folder(options.scratch / "prepare") / "corpus"
    return command_sample(_prepare(options, corpus, out, *flags, "--threads", threads))


def vocabulary(options: Options, corpus: Corpus) -> Path:
    """The SentencePiece model that all sides use."""

    def build(out: Path) -> None:
        _prepare(options, corpus, out / "corpus", "--vocab-size", corpus.pieces)
        shutil.move(out / "corpus/vocabulary.model", out)
        shutil.rmtree(out / "corpus")

    return cached(options.cache / corpus.key / "vocabulary", build) / "vocabulary.model"


def prepared(options: Options, corpus: Corpus) -> Path:
    def build(out: Path) -> None:
        _prepare(options, corpus, out / "corpus", "--vocab", vocabulary(options, corpus))

    return cached(options.gourmet_cache / corpus.key, build) / "corpus"


def launch(
    options: Options,
    folder: Path,
    model: Model,
    step_tokens: int,
    stages: Sequence[Stage],
    processes: Layout,
    variant: Variant = DEFAULTS,
    corpus: Path | None = None,
) -> Run:
    """Starts or continues the run in `folder`/run."""
    configuration = {
        "run": "run",
        "corpus": str(corpus or prepared(options, model.corpus)),
        "seed": 1,
        "threads": processes.threads,
        "model": {"preset": model.shape.preset},
        "train": {"batch_tokens": step_tokens, "temperature": TEMPERATURE},
        "validation": {"every": 0},
        "checkpoint": {"every": _NEVER},
        "log": {"every": 1},
        "stages": stages,
    }
    path = folder / "run.yaml"
    path.write_text(json.dumps(configuration, indent=2))  # JSON is YAML.
    metrics = folder / "run/metrics.jsonl"
    earlier = metrics.read_bytes() if metrics.exists() else b""
    grew_at: list[float] = []

    def watch(seconds: float) -> None:
        if not grew_at and metrics.exists() and metrics.stat().st_size > len(earlier):
            grew_at.append(seconds)

    pool: list[Argument] = ["--pool", processes.pool] if processes.pool else []
    train = command(options, "train", path, "--ranks", processes.ranks, *pool, *variant.settings)
    outcome = run(train, on_poll=watch)
    if not grew_at:
        raise CannotRunError(f"no step was logged to {metrics}")
    lines = map(json.loads, read_lines(metrics)[earlier.count(b"\n") :])
    return Run(outcome, [line for line in lines if "validation" not in line], grew_at[0])


def train(options: Options, job: Training, variant: Variant, processes: Layout) -> Sample:
    folder = empty_folder(options.scratch / "gourmet")
    stages = [{"name": "train", "steps": job.steps}]
    done = launch(options, folder, job.model, job.step_tokens, stages, processes, variant)
    return training_sample(job, done.outcome, done.steps())


def untrained(options: Options, model: Model, variant: Variant, steps: int = 1) -> Path:
    """A run of a small step or two: its weights are all but random."""

    def build(out: Path) -> None:
        stages = [{"name": "train", "steps": steps}]
        launch(options, out, model, 200, stages, Layout(1, options.cores), variant)

    return cached(options.gourmet_cache / f"{model.name}-{variant.name}", build) / "run"


def translate(options: Options, job: Decoding, variant: Variant) -> Sample:
    outcome = run(
        command(
            options,
            *("translate", untrained(options, job.model, variant), "--to", TARGET_LANGUAGE),
            *("--beam", job.beam, "--precision", job.precision, "--threads", job.cores),
            *("--min-length", job.length, "--max-length", job.length, "--stats"),
            *("--split-above", 2048),
            stdin=texts.source(options, job),
        )
    )
    stats = [line.text for line in outcome.stderr if line.text.startswith("{")]
    if not stats:
        raise CannotRunError("translate --stats printed no statistics")
    return decoding_sample(job, outcome, json.loads(stats[-1]), full_softmax=variant == PLAIN)


def bleu(options: Options, reference: Path, hypotheses: Path) -> float:
    plain = write_lines(options.scratch / "reference.txt", read_lines(reference))
    outcome = run(command(options, "score", plain, "--json", stdin=hypotheses))
    return float(json.loads(outcome.text)["bleu"])
