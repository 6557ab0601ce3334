"""fairseq, with its multilingual task."""

import json
import re
from pathlib import Path

from harness import pieces, texts
from harness.environments import driver, program, tcmalloc, thread_limit
from harness.files import empty_folder, read_lines, write_lines
from harness.jobs import (
    BASE,
    DROPOUT,
    LABEL_SMOOTHING,
    TEMPERATURE,
    TINY,
    Corpus,
    Training,
)
from harness.options import Options
from harness.process import Argument, Command, Outcome, run
from harness.samples import Figure, Sample, peer_step, training_sample
from harness.sides.tuning import Tuning

TUNINGS = {
    TINY: Tuning(micro_batch=850, fill=0.85, process_per_core=True),
    BASE: Tuning(micro_batch=1600, fill=0.79),
}
RECIPE_STEPS = 3_000
_PEAK_RATE = 4e-3
_STEP = re.compile(r"train_inner\W+(?:INFO\W+)?(\{.*\})")


def _dictionary(corpus: Corpus, path: Path) -> Path:
    return write_lines(path, (f"{word} 1" for word in pieces.words(corpus)))


def _task(options: Options, corpus: Corpus) -> list[Argument]:
    directions = texts.directions(texts.folder(options, corpus))
    languages = sorted({direction.source for direction in directions})

    def build(out: Path) -> None:
        dictionary = _dictionary(corpus, out / "dict.txt")
        binarize = driver("fairseq", "fairseq_binarize.py")
        run(Command([*binarize, dictionary, pieces.encoded(options, corpus), out]))

    data = pieces.derived(options, corpus, "fairseq", build)
    return [
        *(data, "--source-dict", data / "dict.txt", "--target-dict", data / "dict.txt"),
        *("--task", "translation_multi_simple_epoch", "--encoder-langtok", "tgt"),
        *("--langs", ",".join(languages)),
        *("--lang-pairs", ",".join(direction.name for direction in directions)),
        *("--cpu", "--num-workers", 0, "--required-batch-size-multiple", 1),
    ]


def train_into(
    options: Options, job: Training, folder: Path, schedule_steps: int, *flags: Argument
) -> Sample:
    """The rate warms up over a tenth of `schedule_steps`, and reaches zero at their end."""
    shape, tuning = job.model.shape, TUNINGS[job.model.shape]
    processes = tuning.processes(job)
    arguments: list[Argument] = [
        program("fairseq", "fairseq-train"),
        *_task(options, job.model.corpus),
        *("--sampling-method", "temperature", "--sampling-temperature", TEMPERATURE),
        *("--arch", "transformer", "--share-all-embeddings", "--activation-fn", "relu"),
        *("--dropout", DROPOUT, "--attention-dropout", 0, "--activation-dropout", 0),
        *("--criterion", "label_smoothed_cross_entropy", "--label-smoothing", LABEL_SMOOTHING),
        *("--optimizer", "adam", "--adam-betas", "(0.9, 0.98)", "--clip-norm", 1),
        *("--lr", _PEAK_RATE, "--lr-scheduler", "polynomial_decay"),
        *("--warmup-updates", schedule_steps // 10),
        *("--total-num-update", schedule_steps, "--max-update", job.steps),
        *("--max-tokens", tuning.batch_limit(job), "--update-freq", tuning.accumulation(job)),
        *("--skip-invalid-size-inputs-valid-test", "--disable-validation", "--seed", 1),
        *("--log-format", "json", "--log-interval", 1, "--save-dir", folder, *flags),
    ]
    for side in ("encoder", "decoder"):
        arguments += [
            *(f"--{side}-layers", shape.layers, f"--{side}-embed-dim", shape.width),
            *(f"--{side}-ffn-embed-dim", shape.feed_forward, f"--{side}-normalize-before"),
            *(f"--{side}-attention-heads", shape.heads),
        ]
    if processes > 1:
        arguments += [
            *("--distributed-world-size", processes, "--distributed-backend", "gloo"),
            *("--distributed-init-method", (folder / "rendezvous").as_uri()),
            *("--distributed-no-spawn", "--ddp-backend", "legacy_ddp"),
        ]
    variables = thread_limit(job.cores // processes) | tcmalloc()
    variables["GLOO_SOCKET_IFNAME"] = "lo"
    ranks = (Command([*arguments, "--distributed-rank", r], variables) for r in range(processes))
    return _sample(job, run(*ranks))


def _sample(job: Training, outcome: Outcome) -> Sample:
    steps, tokens = [], 0.0
    for line in outcome.stdout:
        if match := _STEP.search(line.text):
            tokens += float(json.loads(match[1])["wpb"])
            steps.append(peer_step(job, line.seconds, tokens))
    return training_sample(job, outcome, steps)


def train(options: Options, job: Training) -> Sample:
    folder = empty_folder(options.scratch / "fairseq")
    return train_into(options, job, folder, RECIPE_STEPS, "--no-save")


def prepare(options: Options, corpus: Corpus) -> Sample:
    """`spm_encode`, then `fairseq-preprocess`, each once per core on an equal part of the text.

    Unpacking and dealing the lines is off the clock, and no pair pays for starting Python again.
    """
    folder = empty_folder(options.scratch / "prepare")
    files = texts.sides(texts.folder(options, corpus), texts.SPLITS)
    lines = [line for _, _, path in files for line in read_lines(path)]
    dictionary = _dictionary(corpus, folder / "dict.txt")
    encoders, binarizers = [], []
    for core in range(options.cores):
        text = write_lines(folder / f"{core}.txt", lines[core :: options.cores])
        numbers = text.with_suffix(".ids")
        encoders.append(pieces.encoder(options, corpus, text, numbers))
        arguments: list[Argument] = [
            *(program("fairseq", "fairseq-preprocess"), "--only-source", "--srcdict", dictionary),
            *("--trainpref", numbers, "--destdir", folder / str(core)),
        ]
        binarizers.append(Command(arguments, thread_limit(1)))
    encoding, binarizing = run(*encoders), run(*binarizers)
    return Sample(
        {
            Figure.SECONDS: encoding.seconds + binarizing.seconds,
            Figure.MEMORY: max(encoding.memory, binarizing.memory),
        },
        f"{encoding.seconds:.1f} s in spm_encode",
    )
