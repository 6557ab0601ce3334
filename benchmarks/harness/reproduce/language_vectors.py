"""What a model's language vectors know of grammar and of descent (Oncevay et al. 2020)."""

import json

from harness.jobs import MINI100_SMALL
from harness.reproduce.lab import Lab, Result, Scores, print_table
from harness.reproduce.study import Study
from harness.sides import gourmet


def language_vectors(lab: Lab) -> Result:
    """predicting WALS features from fused vectors, against the learned ones; and a family tree"""
    study = Study(lab)
    corpus = gourmet.prepared(lab.options, MINI100_SMALL)
    model = study.train(corpus, {"steps": 2_000, "tasks": {"to": "en"}}, source_factor=True)

    def ask(command: str, *flags: str) -> Scores:
        typology = ("--typology", study.data("typology"))
        outcome = study.gourmet("languages", command, model, *typology, "--json", *flags)
        return dict(json.loads(outcome.text))

    guesses = ask("predict")
    views = ("majority", "learned", "typology", "fused")
    print_table(
        [f"{guesses['values']} values of {guesses['languages']} languages", *views],
        [["Predicted, %", *(guesses[view] for view in views)]],
    )
    family = ("--family", "Indo-European", "--reference", "typology")
    trees = {"learned": ask("tree", *family, "--learned-only"), "fused": ask("tree", *family)}
    print_table(
        [
            f"{trees['fused']['languages']} Indo-European languages",
            "Genera missed, %",
            "Triples missed, %",
        ],
        [
            [view, 100 * tree["groups_missed"], 100 * tree["triples_missed"]]
            for view, tree in trees.items()
        ],
    )
    print(trees["fused"]["newick"])
    return Result("features predicted, %", guesses["learned"], guesses["fused"])
