"""From text to a corpus."""

from collections.abc import Iterator

from harness.jobs import MINI100
from harness.options import Options
from harness.rows import Row, at_least, call, ours, peer
from harness.samples import Figure
from harness.sides import fairseq, gourmet


def prepare(options: Options) -> Iterator[Row]:
    """`prepare` with a given vocabulary on mini100, against spm_encode and fairseq-preprocess"""
    yield Row(
        "`prepare`, given vocabulary",
        Figure.SECONDS,
        ours(call(gourmet.prepare, MINI100, options.cores, False)),
        (peer("fairseq", call(fairseq.prepare, MINI100), "with spm_encode"),),
        (at_least(5),),
    )
