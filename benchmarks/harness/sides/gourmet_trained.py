"""Gourmet's `tiny`, trained with the defaults until it translates, and what is measured on it."""

import json
import shutil
import statistics
from pathlib import Path

from harness import texts
from harness.files import cached, empty_folder, read_lines, write_lines
from harness.jobs import MULTI30K, TINY_MODEL, TINY_STEP_TOKENS, Training
from harness.options import Options
from harness.process import Outcome, run
from harness.samples import Figure, Sample, command_sample, training_sample
from harness.sides import gourmet


def _stage(options: Options) -> gourmet.Stage:
    return {"name": "train", "steps": options.bleu_steps}


def _train(options: Options, folder: Path) -> Outcome:
    layout = gourmet.layout(options, options.cores)
    stages = [_stage(options)]
    return gourmet.launch(options, folder, TINY_MODEL, TINY_STEP_TOKENS, stages, layout).outcome


def trained(options: Options, finished: Path | None = None) -> Path:
    """The cached run. A `finished` one, if given, saves training it."""

    def build(out: Path) -> object:
        if finished:
            return shutil.copytree(finished, out / "run")
        return _train(options, out)

    return cached(options.gourmet_cache / "trained", build, key=str(options.bleu_steps)) / "run"


def evaluate(options: Options, model: Path, beam: int) -> Outcome:
    corpus = gourmet.prepared(options, MULTI30K)
    flags = ("--split", "test", "--beam", str(beam), "--json")
    return run(gourmet.command(options, "evaluate", model, corpus, *flags))


def train_and_score(options: Options) -> Sample:
    """The whole training command is on the clock; the greedy BLEU is taken afterwards."""
    folder = empty_folder(options.scratch / "gourmet")
    sample = command_sample(_train(options, folder))
    trained(options, folder / "run")
    scores = json.loads(evaluate(options, folder / "run", beam=1).text)
    sample.figures[Figure.BLEU] = scores["supervised"]["bleu"]
    sample.note = f"{options.bleu_steps:,} steps"
    return sample


def score(options: Options, precision: str) -> Sample:
    """The mean greedy BLEU of the supervised directions, through `translate`."""
    root, scores = texts.folder(options, MULTI30K), []
    for way in texts.directions(root):
        source, reference = (texts.file(root, way.pair, "test", side) for side in way)
        hypotheses = options.scratch / "hypotheses.txt"
        run(
            gourmet.command(
                options,
                *("translate", trained(options), "--to", way.target),
                *("--beam", 1, "--precision", precision, "--threads", options.cores),
                stdin=write_lines(options.scratch / "source.txt", read_lines(source)),
                stdout=hypotheses,
            )
        )
        scores.append(gourmet.bleu(options, reference, hypotheses))
    return Sample({Figure.BLEU: statistics.mean(scores)})


def further_stage(options: Options, tasks: tuple[str, ...], pool: int) -> Sample:
    """Continues a copy of the trained run on one thread. The warm-up lets the pool start."""
    job = Training(TINY_MODEL, TINY_STEP_TOKENS, 15, 40, cores=1)
    folder = empty_folder(options.scratch / "gourmet")
    shutil.copytree(trained(options), folder / "run")
    stage = {"name": "further", "steps": job.steps, "tasks": [{"kind": kind} for kind in tasks]}
    layout = gourmet.Layout(ranks=1, threads=1, pool=pool)
    stages = [_stage(options), stage]
    done = gourmet.launch(options, folder, job.model, job.step_tokens, stages, layout)
    sample = training_sample(job, done.outcome, done.steps())
    first, last = done.metrics[job.warm_up_steps - 1], done.metrics[-1]
    if synthetic := last["synthetic_tokens"] - first["synthetic_tokens"]:
        sample.figures[Figure.POOL_SHARE] = (last["pool_tokens"] - first["pool_tokens"]) / synthetic
    return sample
