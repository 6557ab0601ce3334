"""Gourmet's smaller commands, timed whole."""

from harness import texts
from harness.files import read_lines, write_lines
from harness.jobs import Model
from harness.options import Options
from harness.process import run
from harness.samples import Sample, command_sample
from harness.sides import gourmet, gourmet_trained

_TWO_CHECKPOINTS = gourmet.Variant("checkpoints", ("checkpoint.every=1",))


def _garble(line: str) -> str:
    """Moves the first third of the words to the end and drops one, so that TER has work to do."""
    words = line.split()
    cut = len(words) // 3
    return " ".join(words[cut + 1 :] + words[:cut])


def score(options: Options, text: str, lines: int) -> Sample:
    reference = texts.english(options, text, lines)
    garbled = write_lines(options.scratch / "hypotheses.txt", map(_garble, read_lines(reference)))
    command = gourmet.command(options, "score", reference, "--json", stdin=garbled)
    return command_sample(run(command))


def evaluate(options: Options, beam: int) -> Sample:
    model = gourmet_trained.trained(options)
    return command_sample(gourmet_trained.evaluate(options, model, beam))


def on_run(options: Options, words: str, model: Model) -> Sample:
    """A command that takes a run directory, here one with two checkpoints."""
    folder = gourmet.untrained(options, model, _TWO_CHECKPOINTS, steps=2)
    return command_sample(run(gourmet.command(options, *words.split(), folder)))
