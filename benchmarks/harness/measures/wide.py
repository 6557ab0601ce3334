"""Inputs and shapes that nothing was tuned on. These rows have no targets: they find gaps."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from harness.jobs import BIBLE, BRETON, DEEP, MINI100, SMALL, TINY_MODEL, Decoding, Model, Training
from harness.measures.decoding import same_arithmetic
from harness.measures.training import gourmet_side
from harness.options import Options
from harness.rows import Row, call, ours
from harness.samples import Figure
from harness.sides import gourmet, gourmet_tools


def _core_counts(options: Options) -> list[int]:
    return sorted({1, options.cores})


def _on(cores: int) -> str:
    return "1 core" if cores == 1 else f"{cores} cores"


def prepare(options: Options) -> Iterator[Row]:
    """`prepare`, learning the vocabulary, on br-fr, the Bible and mini100"""
    for corpus, cores in product((BRETON, BIBLE, MINI100), _core_counts(options)):
        side = ours(call(gourmet.prepare, corpus, cores, True))
        yield Row(f"`prepare` {corpus.name}, {_on(cores)}", Figure.SECONDS, side)


def train(options: Options) -> Iterator[Row]:
    """`train`: `small` on br-fr and on Bible verses, `deep` on Bible verses"""
    jobs = (
        Training(Model(SMALL, BRETON), 500, 1, 4, options.cores),
        Training(Model(SMALL, BIBLE), 3000, 1, 2, options.cores),
        Training(Model(DEEP, BIBLE), 2000, 1, 1, options.cores),
    )
    for job, cores in product(jobs, _core_counts(options)):
        side = gourmet_side(options, replace(job, cores=cores), gourmet.DEFAULTS)
        yield Row(f"`train` {job.model.name}, {_on(cores)}", Figure.RATE, side)


def translate(options: Options) -> Iterator[Row]:
    """`translate`: one sentence and long verses, `small` and `deep`, against CTranslate2"""
    for (shape, verses), cores in product(((SMALL, 64), (DEEP, 8)), _core_counts(options)):
        model = Model(shape, BIBLE)
        jobs = {
            "one sentence": Decoding(model, "sentences", 1, 16, cores, beam=4),
            f"{verses} long verses": Decoding(model, "verses", verses, 80, cores),
        }
        for name, job in jobs.items():
            yield same_arithmetic(f"`translate` {name}, `{shape.preset}`, {_on(cores)}", job)


def bulk(options: Options) -> Iterator[Row]:
    """`translate`: 100,000 lines with `tiny`, against CTranslate2"""
    job = Decoding(TINY_MODEL, "sentences", 100_000, 8, options.cores)
    yield same_arithmetic("`translate` 100,000 lines, `tiny`", job)


def tools(_: Options) -> Iterator[Row]:
    """`score`, `evaluate`, `status` and `checkpoint`, on small and large inputs"""
    for text, lines in (("sentences", 1), ("sentences", 100_000), ("verses", 7_000)):
        side = ours(call(gourmet_tools.score, text, lines))
        yield Row(f"`score` {text} x {lines:,}", Figure.SECONDS, side)
    for beam in (1, 4):
        side = ours(call(gourmet_tools.evaluate, beam))
        yield Row(f"`evaluate` {TINY_MODEL.name}, beam {beam}", Figure.SECONDS, side)
    commands = ("status", "checkpoint list", "checkpoint verify", "checkpoint average")
    for model, words in product((TINY_MODEL, Model(DEEP, BIBLE)), commands):
        side = ours(call(gourmet_tools.on_run, words, model))
        yield Row(f"`{words}` {model.name}", Figure.SECONDS, side)
