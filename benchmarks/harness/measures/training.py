"""Training speed, memory and start-up."""

from collections.abc import Iterator
from dataclasses import replace

from harness.jobs import BASE_MODEL, TINY_MODEL, TINY_STEP_TOKENS, Training
from harness.options import Options
from harness.rows import Row, Side, Target, at_least, call, ours, peer
from harness.samples import Figure
from harness.sides import eole, fairseq, gourmet, marian
from harness.sides.gourmet import DEFAULTS, PLAIN, SHARED_LAYERS, Layout, Variant

_BASE_TIMED_TOKENS = 8_000  # About ten micro-batches, over which their shapes even out.


def tiny_job(options: Options) -> Training:
    return Training(TINY_MODEL, TINY_STEP_TOKENS, 5, 40, options.cores)


def _base_job(options: Options) -> Training:
    steps = -(-_BASE_TIMED_TOKENS // options.base_tokens)
    return Training(BASE_MODEL, options.base_tokens, 1, steps, options.cores)


def gourmet_side(options: Options, job: Training, variant: Variant, detail: str = "") -> Side:
    return ours(call(gourmet.train, job, variant, gourmet.layout(options, job.cores)), detail)


def _fairseq(job: Training) -> Side:
    return peer("fairseq", call(fairseq.train, job))


def _plain(options: Options, job: Training, target: Target) -> Row:
    peers = (
        _fairseq(job),
        peer("Eole", call(eole.train, job)),
        peer("Marian", call(marian.train, job)),
    )
    title = f"Training `{job.model.shape.preset}`, same arithmetic"
    return Row(title, Figure.RATE, gourmet_side(options, job, PLAIN), peers, (target,))


def plain_tiny(options: Options) -> Iterator[Row]:
    """training `tiny` as a plain Transformer, against every peer"""
    yield _plain(options, tiny_job(options), at_least(2))


def plain_base(options: Options) -> Iterator[Row]:
    """training `base` as a plain Transformer, against every peer and the ceiling"""
    yield _plain(options, _base_job(options), Target("85% of ceiling", "share", least=0.85))


def _defaults(options: Options, job: Training, title: str, figure: Figure) -> Row:
    side = gourmet_side(options, job, DEFAULTS)
    return Row(title, figure, side, (_fairseq(job),), (at_least(2),))


def defaults_tiny(options: Options) -> Iterator[Row]:
    """training `tiny` with Gourmet's defaults, against fairseq"""
    yield _defaults(options, tiny_job(options), "Training `tiny`, defaults", Figure.RATE)


def defaults_base(options: Options) -> Iterator[Row]:
    """training `base` with Gourmet's defaults, against fairseq"""
    yield _defaults(options, _base_job(options), "Training `base`, defaults", Figure.RATE)


def memory(options: Options) -> Iterator[Row]:
    """peak memory in the runs of defaults-base"""
    yield _defaults(options, _base_job(options), "Peak memory, `base`", Figure.MEMORY)


def _scaling(job: Training) -> Row:
    def side(ranks: int, detail: str) -> Side:
        layout = Layout(ranks, threads=1)
        return ours(call(gourmet.train, replace(job, cores=ranks), DEFAULTS, layout), detail)

    title = f"Scaling, `{job.model.shape.preset}`"
    return Row(title, Figure.RATE, side(2, "2 ranks"), (side(1, "1 rank"),), (at_least(1.85),))


def scaling_tiny(options: Options) -> Iterator[Row]:
    """2 ranks of one thread against 1 rank of one thread, `tiny`"""
    yield _scaling(tiny_job(options))


def scaling_base(options: Options) -> Iterator[Row]:
    """the same with `base`"""
    yield _scaling(_base_job(options))


def language_cost(options: Options) -> Iterator[Row]:
    """`base` on 100 languages, with and without LALN and LALT"""
    job = _base_job(options)
    yield Row(
        "Cost of LALN and LALT",
        Figure.RATE,
        gourmet_side(options, job, DEFAULTS),
        (gourmet_side(options, job, SHARED_LAYERS, "without them"),),
        (Target("under 5%", "ratio", least=1 / 1.05),),
    )


def start_up(options: Options) -> Iterator[Row]:
    """from the command to the start of the first step, `base` on mini100"""
    # Small steps, since their time is subtracted; but a peer's batch must fit any sentence.
    job = Training(BASE_MODEL, 400, 1, 2, options.cores)
    yield Row(
        "Start-up to the first step",
        Figure.START_UP,
        gourmet_side(options, job, DEFAULTS),
        (_fairseq(job),),
        (Target("3 s", Figure.START_UP, most=3),),
    )
