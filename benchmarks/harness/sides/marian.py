"""Marian, through `pymarian`. Each of its CPU threads trains a replica of the model."""

import re
from pathlib import Path

from harness import pieces
from harness.environments import driver, tcmalloc, thread_limit
from harness.files import empty_folder, read_lines, write_lines
from harness.jobs import BASE, DROPOUT, LABEL_SMOOTHING, TINY, Training
from harness.options import Options
from harness.process import Argument, Command, run
from harness.samples import Sample, peer_step, training_sample
from harness.sides.tuning import Tuning

TUNINGS = {
    TINY: Tuning(micro_batch=850, fill=0.95, process_per_core=True),
    BASE: Tuning(micro_batch=800, fill=0.91, process_per_core=True),
}
_STEP = re.compile(r"Up\. \d+ .* after ([\d,]+)")


def train(options: Options, job: Training) -> Sample:
    shape, tuning = job.model.shape, TUNINGS[job.model.shape]
    data = pieces.mixture(options, job.model.corpus)
    folder = empty_folder(options.scratch / "marian")
    words = write_lines(folder / "words.txt", ["</s>", "<unk>", *read_lines(data / "words")])
    replicas = tuning.processes(job)
    arguments: list[Argument] = [
        *driver("marian", "marian_train.py"),
        *("--model", folder / "model.npz", "--overwrite", "--seed", 1),
        *("--train-sets", data / "source", data / "target", "--vocabs", words, words),
        *("--type", "transformer", "--tied-embeddings-all", "--dim-emb", shape.width),
        *("--enc-depth", shape.layers, "--dec-depth", shape.layers),
        *("--transformer-heads", shape.heads, "--transformer-dim-ffn", shape.feed_forward),
        *("--transformer-ffn-activation", "relu", "--transformer-dropout", DROPOUT),
        *("--transformer-preprocess", "n", "--transformer-postprocess", "da"),
        *("--transformer-postprocess-top", "n", "--label-smoothing", LABEL_SMOOTHING),
        *("--optimizer", "adam", "--learn-rate", 1e-4, "--clip-norm", 1),
        *("--cpu-threads", replicas, "--sync-sgd", "--after", f"{job.steps}u"),
        # The limit is that of a whole step, which Marian splits over replicas and delay.
        *("--mini-batch-words", round(job.step_tokens / tuning.fill)),
        *("--optimizer-delay", tuning.accumulation(job)),
        *("--max-length", 256, "--maxi-batch", 1000, "--shuffle-in-ram"),
        *("--cost-type", "ce-sum", "--disp-freq", 1, "--disp-label-counts"),
    ]
    variables = thread_limit(job.cores // replicas) | tcmalloc()
    if {"AuthenticAMD", "avx2"} <= set(Path("/proc/cpuinfo").read_text().split()):
        variables["MKL_DEBUG_CPU_TYPE"] = "5"  # Older MKLs need this to use AVX2 on AMD.
    outcome = run(Command(arguments, variables))
    steps = [
        peer_step(job, line.seconds, int(match[1].replace(",", "")))
        for line in outcome.stderr
        if (match := _STEP.search(line.text))
    ]
    return training_sample(job, outcome, steps)
