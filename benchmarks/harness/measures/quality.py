"""The measures that need a model that can translate."""

from collections.abc import Iterator

from harness.measures.training import tiny_job
from harness.options import Options
from harness.rows import Row, Target, at_least, call, ours, peer
from harness.samples import Figure, Sample
from harness.sides import fairseq, fairseq_scored, gourmet_trained

_BLEU = 23.5


def _estimate_fairseq(options: Options) -> Sample:
    job = tiny_job(options)
    figures = fairseq.train(options, job).figures
    training = fairseq.RECIPE_STEPS * job.step_tokens / figures[Figure.RATE]
    seconds = figures[Figure.START_UP] + training
    note = f"ESTIMATE from {job.timed_steps} of {fairseq.RECIPE_STEPS:,} steps"
    return Sample({Figure.SECONDS: seconds}, note)


def time_to_bleu(options: Options) -> Iterator[Row]:
    """wall time to 23.5 BLEU on multi30k-zero, start-up included, against fairseq"""
    theirs = _estimate_fairseq if options.estimate_fairseq else fairseq_scored.train_and_score
    yield Row(
        f"Time to {_BLEU} BLEU",
        Figure.SECONDS,
        ours(call(gourmet_trained.train_and_score)),
        (peer("fairseq", call(theirs)),),
        (at_least(6), Target(f"{_BLEU} BLEU", Figure.BLEU, least=_BLEU)),
    )


def int8_loss(_: Options) -> Iterator[Row]:
    """BLEU of the trained `tiny` in int8 and in fp32"""
    int8, fp32 = (ours(call(gourmet_trained.score, each), each) for each in ("int8", "fp32"))
    target = Target("loss under 0.3", "difference", least=-0.3)
    yield Row("BLEU in int8", Figure.BLEU, int8, (fp32,), (target,))


def robt(_: Options) -> Iterator[Row]:
    """a one-thread trainer in a ROBt stage, fed by one pool worker, against plain training"""
    yield Row(
        "Trainer speed in a ROBt stage",
        Figure.RATE,
        ours(call(gourmet_trained.further_stage, ("translate", "robt"), 1), "ROBt"),
        (ours(call(gourmet_trained.further_stage, ("translate",), 0), "plain"),),
        (at_least(0.95), Target("pool keeps up", Figure.POOL_SHARE, least=0.95)),
    )
