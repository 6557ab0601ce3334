"""Starting from a model of other languages."""

import random
from pathlib import Path
from statistics import mean

from harness.files import read_lines
from harness.reproduce.lab import Lab, Result, print_table
from harness.reproduce.study import Lines, Settings, Study, Test, Texts, pair, task

_CHICHAM = ("acu", "agr", "jiv")


def _verses(study: Study) -> tuple[dict[str, Texts], Texts]:
    """By language, as many training verses as in the paper, drawn anew for each; and leaky tests.

    Dev and test are the same verses in all, so that no parent has seen their English. The leaky
    tests are what a random split of each language would give: relatives train on most of them.
    """
    sides = {c: read_lines(study.data("bible") / f"{c}.txt.gz") for c in (*_CHICHAM, "eng")}
    whole = [row for row, verses in enumerate(zip(*sides.values(), strict=True)) if all(verses)]
    chance = random.Random(0)
    chance.shuffle(whole)
    files: dict[str, Texts] = {}
    leaky: dict[str, Lines] = {}
    for code in _CHICHAM:
        own = chance.sample(whole[800:], 3_400)
        files[code] = {
            **pair(code, "eng", "test", sides, whole[:500]),
            **pair(code, "eng", "dev", sides, whole[500:800]),
            **pair(code, "eng", "train", sides, own),
        }
        taken = set(own)
        leaky |= pair(code, "eng", "test", sides, [r for r in whole[800:] if r not in taken][:500])
    return files, leaky


def parent_child(lab: Lab) -> Result:
    """three Chicham languages into English, from a parent of all three, against each alone"""
    study = Study(lab)
    verses, leaky_verses = _verses(study)
    every = {name: lines for own in verses.values() for name, lines in own.items()}
    joint = study.corpus(every, "--vocab-size", 2_500, "--strip-diacritics", ",".join(_CHICHAM))
    leaky = study.corpus(leaky_verses, "--vocab", joint)
    parent = study.train(joint, {"steps": 5_500, "tasks": task(_CHICHAM, "eng")}, dropout=0.1)
    models: dict[str, dict[str, Path]] = {"Child only": {}, "Parent, then child": {}}
    for code, files in verses.items():
        tasks = task(code, "eng")
        own = study.corpus(files, "--vocab-size", 1_500, "--strip-diacritics", code)
        models["Child only"][code] = study.train(own, {"steps": 2_500, "tasks": tasks}, dropout=0.2)
        stage = {"steps": 150, "learning_rate": 1e-3, "init": parent, "tasks": tasks}
        child = study.train(joint, stage, dropout=0.2)
        models["Parent, then child"][code] = study.best(Test(joint, code, "eng"), parent, child)
    scores = {
        name + note: [study.bleu(run, Test(corpus, code, "eng")) for code, run in runs.items()]
        for corpus, note in ((joint, ""), (leaky, ", on a random split"))
        for name, runs in models.items()
    }
    print_table(["BLEU", *_CHICHAM], [[name, *row] for name, row in scores.items()])
    return Result("BLEU", mean(scores["Child only"]), mean(scores["Parent, then child"]))


def add_language(lab: Lab) -> Result:
    """Czech added to a model of English, German and French, against Czech alone"""
    study = Study(lab)
    files = {
        **study.captions("de", "en", range(8_000)),
        **study.captions("en", "fr", range(8_000, 16_000)),
    }
    czech = study.captions("cs", "en", range(25_000, 29_000))
    old = study.corpus(files, "--vocab-size", 3_000)
    grown = study.corpus(czech, "--new-pieces", 800, added_to=old)
    parent = study.train(old, {"steps": 2_400})

    def added(*replay: Settings, steps: int) -> Path:
        tasks = [task("cs", "en"), task("en", "cs"), *replay]
        return study.train(
            grown,
            {"steps": steps, "learning_rate": 3e-3, "init": parent, "tasks": tasks},
            dropout=0.1,
        )

    old_codes = ("de", "en", "fr")
    new_ways, old_ways = Test(grown, "cs,en", "cs,en"), Test(old, "de,en,fr", "de,en,fr")
    own = study.corpus(czech, "--vocab-size", 2_000)
    alone = [study.train(own, {"steps": steps}, dropout=0.2) for steps in (1_500, 2_800)]
    models = {
        "Czech alone": study.best(new_ways, *alone),
        "Before": parent,
        "Added, no replay": added(steps=500),
        "Added": added(task(old_codes, old_codes, weight=3), steps=2_200),
    }
    new = {name: study.bleu(model, new_ways) for name, model in models.items() if name != "Before"}
    kept = {name: study.bleu(model, old_ways) for name, model in list(models.items())[1:]}
    print_table(
        ["BLEU", "Czech, both ways", "The four old directions"],
        [[name, new.get(name, ""), kept.get(name, "")] for name in models],
    )
    return Result("BLEU", new["Czech alone"], new["Added"])
