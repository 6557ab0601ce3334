"""What shows only in a run that goes on."""

from collections.abc import Iterator
from itertools import pairwise
from statistics import mean, median

from harness.errors import CannotRunError
from harness.files import empty_folder
from harness.jobs import BASE_MODEL, TINY_MODEL
from harness.options import Options
from harness.rows import Row, Target, call, ours
from harness.samples import Figure, Sample
from harness.sides import gourmet

_STEPS = 20_000
_STEPS_BETWEEN_SAVES = 1_000


def _memory_growth(options: Options) -> Sample:
    """A very small model, so that a leak would show: two ranks and a pool worker."""
    settings = (
        "model={encoder_layers: 1, decoder_layers: 1, width: 32, feed_forward: 64}",
        f"checkpoint.every={_STEPS_BETWEEN_SAVES}",
        f"validation={{every: {_STEPS_BETWEEN_SAVES}, sentences: 10}}",
    )
    stages = [{"steps": _STEPS, "tasks": [{"kind": "translate"}, {"kind": "robt"}]}]
    folder = empty_folder(options.scratch / "gourmet")
    variant = gourmet.Variant("steady", settings)
    done = gourmet.launch(
        options, folder, TINY_MODEL, 100, stages, gourmet.Layout(2, 1, 1), variant
    )

    def private_bytes_at(step: int) -> int:
        seconds = done.steps()[step - 1].seconds
        return next(size for at, size in done.outcome.private_history if at >= seconds)

    sizes = [private_bytes_at(step) for step in (_STEPS // 10, _STEPS // 2, _STEPS - 100)]
    last = done.metrics[-1]
    note = ", ".join(f"{size / 2**20:.1f}" for size in sizes) + " MiB at a tenth, half and the end"
    note += f"; {last['pool_tokens'] / last['synthetic_tokens']:.0%} from the pool"
    return Sample({Figure.SHARE: sizes[2] / sizes[0] - 1}, note)


def _saving_share(options: Options) -> Sample:
    folder = empty_folder(options.scratch / "gourmet")
    variant = gourmet.Variant("saving", ("checkpoint.minutes=1",))
    layout = gourmet.Layout(1, options.cores)
    speed = gourmet.launch(options, folder, BASE_MODEL, 500, [{"steps": 3}], layout).steps()
    steps = 3 + round(200 / (speed[2].seconds - speed[1].seconds))
    lines = gourmet.launch(
        options, folder, BASE_MODEL, 500, [{"steps": steps}], layout, variant
    ).metrics
    saves = [i for i, line in enumerate(lines) if line["phase_seconds"].get("saving", 0) > 0.001]
    if len(saves) < 2:
        raise CannotRunError("the run saved fewer than two checkpoints")
    pause = mean(lines[i]["phase_seconds"]["saving"] for i in saves)
    between = (lines[saves[-1]]["seconds"] - lines[saves[0]]["seconds"]) / (len(saves) - 1)
    times = [b["seconds"] - a["seconds"] for a, b in pairwise(lines)]
    slowing = mean(times) / median(times) - 1
    note = f"{pause:.2f} s in {between:.0f} s; the mean step is {slowing:.1%} above the median"
    return Sample({Figure.SHARE: pause / between}, note)


def steady_memory(_: Options) -> Iterator[Row]:
    """growth of all processes' private memory from step 2,000 to 20,000, with a pool"""
    target = Target("2%", Figure.SHARE, most=0.02)
    yield Row("Memory growth", Figure.SHARE, ours(call(_memory_growth)), targets=(target,))


def checkpoint_pause(_: Options) -> Iterator[Row]:
    """the share of its time that `base` pauses, when it saves every minute"""
    target = Target("2%", Figure.SHARE, most=0.02)
    yield Row("Checkpoint pause", Figure.SHARE, ours(call(_saving_share)), targets=(target,))
