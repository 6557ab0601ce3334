"""Eole. On CPUs it trains in one process only."""

import json

from harness import pieces
from harness.environments import driver, tcmalloc, thread_limit
from harness.files import empty_folder
from harness.jobs import BASE, DROPOUT, LABEL_SMOOTHING, TINY, Training
from harness.options import Options
from harness.process import Command, run
from harness.samples import Sample, peer_step, training_sample
from harness.sides.tuning import Tuning

TUNINGS = {
    TINY: Tuning(micro_batch=1700, fill=0.87),
    BASE: Tuning(micro_batch=1600, fill=0.78),
}


def train(options: Options, job: Training) -> Sample:
    shape, tuning = job.model.shape, TUNINGS[job.model.shape]
    data = pieces.mixture(options, job.model.corpus)
    folder = empty_folder(options.scratch / "eole")
    configuration = {
        "seed": 1,
        "data": {"train": {"path_src": data / "source", "path_tgt": data / "target"}},
        "src_vocab": data / "words",
        "src_vocab_size": 2 * job.model.corpus.pieces,  # An upper limit.
        "share_vocab": True,
        "report_every": job.steps,
        "model": {
            "architecture": "transformer",
            "layers": shape.layers,
            "hidden_size": shape.width,
            "transformer_ff": shape.feed_forward,
            "heads": shape.heads,
            "mlp_activation_fn": "relu",
            "share_embeddings": True,
            "share_decoder_embeddings": True,
            "embeddings": {"word_vec_size": shape.width},
        },
        "training": {
            "model_path": folder / "model",
            "train_steps": job.steps,
            "compute_dtype": "fp32",
            "torch_compile": options.compile_eole,
            "batch_type": "tokens",
            "normalization": "tokens",
            "batch_size": tuning.batch_limit(job),
            "accum_count": [tuning.accumulation(job)],
            "bucket_size": 100_000,
            "num_workers": 0,
            "optim": "adamw",
            "learning_rate": 1e-4,
            "max_grad_norm": 1,
            "param_init_method": "xavier_uniform",
            "dropout": [DROPOUT],
            "attention_dropout": [0],
            "label_smoothing": LABEL_SMOOTHING,
            "log_attention_entropy": False,
        },
    }
    path = folder / "run.yaml"
    path.write_text(json.dumps(configuration, indent=2, default=str))
    variables = thread_limit(job.cores) | tcmalloc()
    outcome = run(Command([*driver("eole", "eole_train.py"), "train", "-config", path], variables))
    steps = [
        peer_step(job, line.seconds, int(line.text))
        for line in outcome.stdout
        if line.text.isdigit()
    ]
    return training_sample(job, outcome, steps)
