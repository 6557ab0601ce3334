"""Decoding speed, against CTranslate2."""

from collections.abc import Iterator
from dataclasses import replace

from harness.jobs import BASE_MODEL, Decoding
from harness.options import Options
from harness.rows import Row, Side, Target, at_least, call, ours, peer
from harness.samples import Figure
from harness.sides import ctranslate2, gourmet
from harness.sides.gourmet import DEFAULTS, PLAIN

_LENGTH = 16
_HYPOTHESES = 512  # Sentences, times the beam.


def _job(options: Options, precision: str, width: int = 1) -> Decoding:
    sentences = _HYPOTHESES // width
    return Decoding(BASE_MODEL, "sentences", sentences, _LENGTH, options.cores, width, precision)


def _ctranslate2(job: Decoding) -> Side:
    return peer("CTranslate2", call(ctranslate2.translate, job), job.precision)


def same_arithmetic(title: str, job: Decoding, *targets: Target) -> Row:
    side = ours(call(gourmet.translate, job, PLAIN), job.precision)
    return Row(title, Figure.RATE, side, (_ctranslate2(job),), targets)


def greedy(options: Options) -> Iterator[Row]:
    """greedy search with `base` and the full vocabulary, in fp32 and int8"""
    for precision in ("fp32", "int8"):
        yield same_arithmetic("Decoding, greedy", _job(options, precision), at_least(1))


def beam(options: Options) -> Iterator[Row]:
    """the same with a beam of 4"""
    for precision in ("fp32", "int8"):
        yield same_arithmetic("Decoding, beam 4", _job(options, precision, 4), at_least(1))


def pool(options: Options) -> Iterator[Row]:
    """greedy search with Gourmet's defaults, as the pool runs it"""
    job = _job(options, options.pool_precision)
    side = ours(call(gourmet.translate, job, DEFAULTS), job.precision)
    for precision, ratio in (("fp32", 2), ("int8", 1)):
        other = _ctranslate2(replace(job, precision=precision))
        yield Row("The pool's generation", Figure.RATE, side, (other,), (at_least(ratio),))


def first_line(options: Options) -> Iterator[Row]:
    """from the command to the translation of one sentence, `base`, beam 4"""
    job = replace(_job(options, "fp32", 4), sentences=1)
    yield Row(
        "First line out of `translate`",
        Figure.START_UP,
        ours(call(gourmet.translate, job, DEFAULTS)),
        (_ctranslate2(job),),
        (Target("2 s", Figure.START_UP, most=2),),
    )
