"""Direct translation between languages that were never paired, against pivoting through English."""

from harness.jobs import MINI100_SMALL, MULTI30K, TINY_MODEL, TINY_STEP_TOKENS, Model
from harness.reproduce import ablation
from harness.reproduce.lab import Lab, Recipe, Result, print_table
from harness.sides import fairseq_scored

MULTI30K_RECIPE = Recipe("defaults", MULTI30K, TINY_STEP_TOKENS, 2_000).then_robt(1_000)
MINI100_RECIPE = Recipe("defaults", MINI100_SMALL, 1_024, 2_400).then_robt(600)


def _against_pivoting(lab: Lab, recipe: Recipe) -> Result:
    assert recipe.parent
    rows: list[list[str | float]] = []
    for name, model in (("Before ROBt", recipe.parent), ("After", recipe)):
        scores = lab.scores(model)
        direct, pivoted = scores["zero_shot"], lab.scores(model, "--pivot", "en")["zero_shot"]
        rows.append([name, scores["supervised"]["bleu"], direct["bleu"], pivoted["bleu"]])
        rows[-1] += [direct["chrf"], pivoted["chrf"], direct["on_target"]]
    header = ["Supervised BLEU", "Zero-shot BLEU", "Pivoting", "Zero-shot chrF", "Pivoting"]
    print_table(["", *header, "On target, %"], rows)
    return Result("zero-shot BLEU", pivoted["bleu"], direct["bleu"])


def on_multi30k(lab: Lab) -> Result:
    """zero-shot directions of multi30k-zero after ROBt, against pivoting with the same model"""
    return _against_pivoting(lab, MULTI30K_RECIPE)


def on_mini100(lab: Lab) -> Result:
    """the same on mini100"""
    return _against_pivoting(lab, MINI100_RECIPE)


def same_time(lab: Lab) -> Result:
    """the ablation's last model on mini100, against fairseq with as much wall time"""
    recipe, sentences = ablation.WITH_ROBT, 100
    assert recipe.parent
    record = lab.folder(recipe) / "wall-seconds"
    if not record.exists():
        lab.forget(recipe.parent, recipe)
        taken = lab.train(recipe.parent) + lab.train(recipe)
        record.write_text(str(taken))
    seconds = float(record.read_text())
    model = Model(TINY_MODEL.shape, recipe.corpus)
    theirs = fairseq_scored.train_for(lab.options, model, recipe.step_tokens, seconds)
    ours = lab.scores(recipe, "--sentences", sentences)
    ways = [(each["source"], each["target"]) for each in ours["directions"]]
    scored = fairseq_scored.score(lab.options, recipe.corpus, theirs.folder, ways, sentences)

    def means(directions: list[dict[str, float]]) -> list[float]:
        columns = []
        for supervised in (True, False):
            group = [
                scores
                for scores, way in zip(directions, ours["directions"], strict=True)
                if way["supervised"] == supervised
            ]
            columns += [sum(each[key] for each in group) / len(group) for key in ("bleu", "chrf")]
        return columns

    mine, other = means(ours["directions"]), means(scored)
    print_table(
        ["", "Seconds", "Steps", "Supervised BLEU", "chrF", "Zero-shot BLEU", "chrF"],
        [
            ["Gourmet", seconds, str(recipe.steps + recipe.robt_steps), *mine],
            ["fairseq", theirs.seconds, str(theirs.steps), *other],
        ],
    )
    return Result("supervised BLEU", other[0], mine[0])
