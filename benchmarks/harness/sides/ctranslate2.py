"""CTranslate2, with random weights in the shape of Gourmet's plain Transformer."""

import json
from pathlib import Path

from harness import texts
from harness.environments import driver, tcmalloc
from harness.files import cached
from harness.jobs import Decoding, Model
from harness.options import Options
from harness.process import Argument, Command, run
from harness.samples import Sample, decoding_sample
from harness.sides import gourmet

_ROWS = 128  # Sentences in a batch, times the beam.
_COMPUTE_TYPES = {"fp32": "float32", "int8": "int8"}


def _model(options: Options, model: Model, precision: str) -> Path:
    def build(out: Path) -> None:
        shape = model.shape
        sizes = (shape.layers, shape.width, shape.feed_forward, shape.heads, model.corpus.pieces)
        script = driver("ctranslate2", "ctranslate2_model.py")
        run(Command([*script, out, _COMPUTE_TYPES[precision], *sizes]))

    return cached(options.cache / "ctranslate2" / f"{model.name}-{precision}", build)


def translate(options: Options, job: Decoding) -> Sample:
    replicas = job.cores if job.sentences >= job.cores else 1
    # Equal batches, the same number for each replica, so that no core idles at the end.
    turns = max(1, round(job.sentences * job.beam / replicas / _ROWS))
    batch = -(-job.sentences // (turns * replicas))
    arguments: list[Argument] = [
        *driver("ctranslate2", "ctranslate2_translate.py"),
        _model(options, job.model, job.precision),
        gourmet.vocabulary(options, job.model.corpus),
        *("--replicas", replicas, "--threads", job.cores // replicas, "--batch", batch),
        *("--beam", job.beam, "--length", job.length),
    ]
    variables = tcmalloc() | {"CT2_CPU_ALLOCATOR_CACHE_MB": "1024"}
    outcome = run(Command(arguments, variables, stdin=texts.source(options, job)))
    return decoding_sample(job, outcome, json.loads(outcome.stderr[-1].text))
