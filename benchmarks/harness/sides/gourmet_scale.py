"""Gourmet on a corpus of OPUS-100's shape."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from harness import opus_shape, texts
from harness.errors import CannotRunError
from harness.files import cached, empty_folder
from harness.jobs import BASE_MODEL, BRETON, Training
from harness.options import Options
from harness.process import Argument, Command, Outcome, run, started
from harness.samples import Figure, Sample, command_sample, training_sample
from harness.sides import gourmet

_ROBT = [{"kind": "translate"}, {"kind": "robt"}]


def _prepare(options: Options, fraction: float, out: Path) -> Outcome:
    text = opus_shape.text(options, fraction)
    flags: list[Argument] = ["--vocab-size", 64_000, "--threads", options.cores]
    return run(gourmet.command(options, "prepare", text, "--out", out, *flags))


def _prepared(options: Options, fraction: float, finished: Path | None = None) -> Path:
    def build(out: Path) -> object:
        if finished:
            return finished.rename(out / "corpus")
        return _prepare(options, fraction, out / "corpus")

    return cached(options.gourmet_cache / f"opus-shape-{fraction:g}", build) / "corpus"


def _files(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]


def _gigabytes(folder: Path) -> str:
    return f"{sum(path.stat().st_size for path in _files(folder)) / 1e9:.1f} GB"


def _evict(folder: Path) -> None:
    """Takes the files out of the page cache."""
    for path in _files(folder):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def prepare(options: Options, fraction: float) -> Sample:
    text = opus_shape.text(options, fraction)
    out = empty_folder(options.scratch / "prepare") / "corpus"
    _evict(text)
    outcome = _prepare(options, fraction, out)
    sample = command_sample(outcome)
    pairs = int(outcome.stdout[-2].text.split()[1])
    sample.note = f"{pairs:,} pairs, {_gigabytes(text)} to {_gigabytes(out)}"
    sample.note += f" in {len(_files(out))} files"
    _prepared(options, fraction, out)
    return sample


def add_pair(options: Options, fraction: float) -> Sample:
    out = empty_folder(options.scratch / "prepare") / "corpus"
    shutil.copytree(_prepared(options, fraction), out, copy_function=os.link)
    text = texts.folder(options, BRETON)
    return command_sample(run(gourmet.command(options, "prepare", text, "--out", out, "--add")))


def _probe(options: Options, *arguments: Argument, core: int | None = None) -> dict[str, Any]:
    program = options.gourmet.with_name("scale-probe")
    if not program.exists():
        raise CannotRunError(f"{program} is missing; build it with `make TARGETS=all`")
    pinned: list[Argument] = [] if core is None else ["taskset", "-c", core]
    return dict(json.loads(run(Command([*pinned, program, *arguments])).text))


def start(options: Options, fraction: float, step: int) -> Sample:
    """`base` from a cold cache: a new run, or one that resumes at that step."""
    job = Training(BASE_MODEL, 200, 1, 1, options.cores)
    folder, corpus = empty_folder(options.scratch / "gourmet"), _prepared(options, fraction)
    layout = gourmet.Layout(1, options.cores)

    def launch(steps: int, tokens: int) -> gourmet.Run:
        return gourmet.launch(
            options, folder, job.model, tokens, [{"steps": steps}], layout, corpus=corpus
        )

    if step:
        launch(1, job.step_tokens)
        metrics = folder / "run/metrics.jsonl"
        metrics.write_bytes(metrics.read_bytes() * (step // 10))
        _probe(options, "age", folder / "run.yaml", "--step", step)
    _evict(corpus)
    _evict(folder)
    done = launch(step + job.steps, job.step_tokens)
    sample = training_sample(job, done.outcome, done.steps())
    sample.note = f"{done.outcome.private_memory / 2**20:,.0f} MiB private"
    return sample


def _configure(options: Options, fraction: float, tokens: int, stage: gourmet.Stage) -> Path:
    folder = empty_folder(options.scratch / "gourmet")
    configuration = {
        "run": "run",
        "corpus": str(_prepared(options, fraction)),
        "train": {"batch_tokens": tokens},
        "stages": [stage],
    }
    (folder / "run.yaml").write_text(json.dumps(configuration))
    return folder / "run.yaml"


def cold_reads(options: Options, fraction: float) -> Sample:
    configuration = _configure(options, fraction, 50_000, {"steps": 400})
    _evict(_prepared(options, fraction))
    counts = _probe(options, "reads", configuration)
    note = f"{counts['sentences']:,} sentences, {counts['cold_reads']:,} cold reads"
    note += f", {counts['bytes_read'] / 1e6:,.0f} MB"
    return Sample({Figure.SECONDS: counts["seconds"]}, note)


def coordinator(options: Options, fraction: float, tokens: int, robt: bool) -> Sample:
    """A real coordinator on one core; 256 ranks and 64 pool workers are simulated on another."""
    stage = {"steps": max(1_200, 800_000_000 // tokens), "tasks": _ROBT[: 1 + robt]}
    configuration = _configure(options, fraction, tokens, stage)
    first, *_, last = sorted(os.sched_getaffinity(0))
    program = options.gourmet.with_name("gourmet-coordinator")
    with started(Command(["taskset", "-c", first, program, configuration])):
        counts = _probe(options, "load", configuration, "--ranks", 256, "--pool", 64, core=last)
    figures = {Figure.RATE: counts["target_tokens"] / counts["seconds"]}
    if robt:
        figures[Figure.POOL_SHARE] = counts["from_pool"] / counts["synthetic"]
    length = counts["target_tokens"] / counts["sentences"]
    return Sample(figures, f"{length:.1f} tokens a sentence, {counts['pool_workers']} pool workers")
