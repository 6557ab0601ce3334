"""What each part of the model adds, at a size that a CPU can train."""

import csv
from collections.abc import Callable
from statistics import mean

from harness import texts
from harness.jobs import MINI100_SMALL
from harness.reproduce.lab import Lab, Recipe, Result, Scores, print_table

_HIGH_RESOURCE, _LOW_RESOURCE = 8_000, 2_000  # Training pairs: at least, and under.
_NO_LALN, _NO_LALT = "model.language_norm=false", "model.language_map=false"

BOTH = Recipe("defaults", MINI100_SMALL, 1_024, 800)
WITH_ROBT = BOTH.then_robt(200)
ROWS = {
    "Plain": BOTH.varied("plain", _NO_LALN, _NO_LALT),
    "LALN": BOTH.varied("laln", _NO_LALT),
    "LALT": BOTH.varied("lalt", _NO_LALN),
    "Both": BOTH,
    "Both, full softmax": BOTH.varied("full-softmax", "model.language_vocabulary=false"),
    "Both, 6+6 layers": BOTH.varied("deeper", "model={encoder_layers: 6, decoder_layers: 6}"),
    "Both, then ROBt": WITH_ROBT,
}


def _training_sizes(lab: Lab) -> dict[str, int]:
    with (texts.folder(lab.options, MINI100_SMALL) / "sizes.tsv").open() as table:
        return {row["pair"]: int(row["train"]) for row in csv.DictReader(table, delimiter="\t")}


def _row(scores: Scores, plain: Scores, sizes: dict[str, int], metric: str) -> list[float]:
    supervised = [each for each in scores["directions"] if each["supervised"]]
    before = [each for each in plain["directions"] if each["supervised"]]

    def size(direction: Scores) -> int:
        return sizes[texts.Direction(direction["source"], direction["target"]).pair]

    groups: list[Callable[[Scores], bool]] = [
        lambda each: each["source"] == "en",
        lambda each: each["target"] == "en",
        lambda each: size(each) >= _HIGH_RESOURCE,
        lambda each: size(each) < _LOW_RESOURCE,
    ]
    return [
        *(mean(each[metric] for each in filter(group, supervised)) for group in groups),
        100 * mean(a[metric] > b[metric] for a, b in zip(supervised, before, strict=True)),
        scores["zero_shot"][metric],
        scores["zero_shot"]["on_target"],
    ]


def ablation(lab: Lab) -> Result:
    """LALN, LALT, depth and ROBt on mini100, each against a plain Transformer"""
    scores = {name: lab.scores(recipe, "--sentences", 100) for name, recipe in ROWS.items()}
    sizes = _training_sizes(lab)
    for metric, title in (("bleu", "BLEU"), ("chrf", "chrF")):
        print_table(
            [title, "En-X", "X-En", "High", "Low", "Wins, %", "Zero-shot", "On target, %"],
            [[name, *_row(each, scores["Plain"], sizes, metric)] for name, each in scores.items()],
        )
    plain, both = (scores[name]["supervised"]["chrf"] for name in ("Plain", "Both"))
    return Result("supervised chrF", plain, both)
