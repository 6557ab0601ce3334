"""From text to a corpus."""

from collections.abc import Iterator
from itertools import product

from harness.jobs import MINI100
from harness.options import Options
from harness.rows import Row, at_least, call, ours, peer
from harness.samples import Figure
from harness.sides import aligning, fairseq, gourmet, gourmet_reading


def prepare(options: Options) -> Iterator[Row]:
    """`prepare` with a given vocabulary on mini100, against spm_encode and fairseq-preprocess"""
    yield Row(
        "`prepare`, given vocabulary",
        Figure.SECONDS,
        ours(call(gourmet.prepare, MINI100, options.cores, False)),
        (peer("fairseq", call(fairseq.prepare, MINI100), "with spm_encode"),),
        (at_least(5),),
    )


def align(_: Options) -> Iterator[Row]:
    """`prepare --drop-misaligned`, against fast_align's training in both directions"""
    for pairs in (5_000, 50_000):
        yield Row(
            f"Alignment filter, {pairs:,} pairs",
            Figure.SECONDS,
            ours(call(aligning.filtering, pairs)),
            (peer("fast_align", call(aligning.fast_align, pairs)),),
            (at_least(2),),
        )


def readers(_: Options) -> Iterator[Row]:
    """`prepare` with a given vocabulary on each format, at two sizes"""
    forms = (
        "plain",
        "utf-16",
        "gz",
        "xz",
        "bz2",
        "zstd",
        "zip",
        "tar",
        "tsv",
        "csv",
        "jsonl",
        "parquet",
        "tmx",
    )
    for form, pairs in product(forms, (50_000, 500_000)):
        side = ours(call(gourmet_reading.prepare, form, pairs))
        yield Row(f"`prepare` {form}, {pairs:,} pairs", Figure.SECONDS, side)
