"""fairseq, trained until it translates, and its scores."""

import json
import statistics
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from harness import pieces, texts
from harness.environments import driver, tcmalloc, thread_limit
from harness.files import empty_folder, read_lines, write_lines
from harness.jobs import TINY_MODEL, TINY_STEP_TOKENS, Corpus, Model, Training
from harness.options import Options
from harness.process import Command, run
from harness.samples import Figure, Sample
from harness.sides import fairseq, gourmet


class Trained(NamedTuple):
    folder: Path
    steps: int
    seconds: float


def _train(options: Options, model: Model, step_tokens: int, steps: int) -> tuple[Path, Sample]:
    job = Training(model, step_tokens, 1, steps - 1, options.cores)
    folder = empty_folder(options.scratch / "fairseq")
    flags = ("--no-epoch-checkpoints", "--save-interval", str(steps))
    return folder, fairseq.train_into(options, job, folder, steps, *flags)


def train_for(options: Options, model: Model, step_tokens: int, seconds: float) -> Trained:
    """Its best known recipe, over as many steps as a short run says will fit."""
    probe = Training(model, step_tokens, 5, 60, options.cores)
    figures = fairseq.train(options, probe).figures
    steps = round((seconds - figures[Figure.START_UP]) / figures[Figure.STEP_SECONDS])
    folder, sample = _train(options, model, step_tokens, steps)
    return Trained(folder, steps, sample.figures[Figure.SECONDS])


def train_and_score(options: Options) -> Sample:
    """Trains by the best known recipe; the mean supervised greedy BLEU is taken afterwards."""
    folder, sample = _train(options, TINY_MODEL, TINY_STEP_TOKENS, fairseq.RECIPE_STEPS)
    ways = texts.directions(texts.folder(options, TINY_MODEL.corpus))
    scores = score(options, TINY_MODEL.corpus, folder, ways)
    sample.figures[Figure.BLEU] = statistics.mean(each["bleu"] for each in scores)
    return sample


def score(
    options: Options,
    corpus: Corpus,
    folder: Path,
    ways: Sequence[tuple[str, str]],
    sentences: int | None = None,
) -> list[dict[str, float]]:
    """What `gourmet score` makes of the greedy translations of each direction's test set."""

    def test_set(way: tuple[str, str], language: str) -> list[str]:
        pair = texts.Direction(*way).pair
        files = texts.folder(options, corpus).glob(f"*/{pair}/opus.{pair}-test.{language}.gz")
        return read_lines(next(files))[:sentences]

    sources = [(way[1], line) for way in ways for line in test_set(way, way[0])]
    text, numbers = write_lines(folder / "source", (line for _, line in sources)), folder / "ids"
    run(pieces.encoder(options, corpus, text, numbers))
    tagged = zip((target for target, _ in sources), read_lines(numbers), strict=True)
    # fairseq's checkpoints hold its configuration objects, which PyTorch no longer loads unasked.
    variables = {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"} | thread_limit(options.cores) | tcmalloc()
    translate = [*driver("fairseq", "fairseq_translate.py"), folder / "checkpoint_last.pt"]
    run(Command(translate, variables, write_lines(text, map(" ".join, tagged)), numbers))
    translations = iter(read_lines(pieces.decode(options, corpus, numbers, folder / "output")))

    scores = []
    for way in ways:
        references = test_set(way, way[1])
        reference = write_lines(folder / "reference", references)
        hypotheses = write_lines(folder / "hypotheses", islice(translations, len(references)))
        arguments = ("score", reference, "--language", way[1], "--json")
        scores.append(json.loads(run(gourmet.command(options, *arguments, stdin=hypotheses)).text))
    return scores
