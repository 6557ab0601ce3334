"""Vectors for the 1,500 commonest words of 14,500 German captions and 14,500 other English ones."""

import json
import tempfile
from pathlib import Path

from harness.process import Argument
from harness.reproduce.lab import Lab, Result, print_table
from harness.reproduce.study import Study


def _against_procrustes(lab: Lab, command: str, *flags: Argument) -> Result:
    study = Study(lab)
    captions = study.multi30k("train")
    texts = [study.file(code, captions[code][half::2]) for half, code in enumerate(("de", "en"))]
    lexicon = study.data("lexicons") / "en-de.tsv.gz"
    rows: dict[str, list[float]] = {}
    with tempfile.TemporaryDirectory() as scratch:

        def make(name: str, action: str, inputs: list[Path], *more: Argument) -> list[Path]:
            outputs = [Path(scratch, f"{name}-{i}.vec") for i in range(len(inputs))]
            common = ("--words", 1_500, "--threads", lab.options.cores, "--seed", lab.seed)
            made = study.gourmet("embeddings", action, *inputs, *more, *common, "--out", *outputs)
            if len(outputs) == 2:
                scoring = ("--lexicon", lexicon, "--to", "en", "--json")
                score = json.loads(study.gourmet("embeddings", "score", *outputs, *scoring).text)
                rows[name] = [score["precision_at_1"], score["words"], made.seconds]
            return outputs

        apart = [make(text.name, "train", [text])[0] for text in texts]
        make("Procrustes", "align", apart)
        inputs = texts if command == "train" else apart
        make("The method", command, inputs, *flags)
        make("Unsupervised", command, inputs, *flags, "--unsupervised")
        if command == "train":
            make("Joint, with no concepts", command, inputs)
    print_table(["", "Precision at 1", "Words", "Seconds"], [[n, *row] for n, row in rows.items()])
    return Result("precision at 1", rows["Procrustes"][0], rows["The method"][0])


def flows(lab: Lab) -> Result:
    """word vectors aligned by normalising flows, against Procrustes on shared strings"""
    return _against_procrustes(lab, "align", "--method", "flows")


def concepts(lab: Lab) -> Result:
    """word vectors trained together over shared concepts, against Procrustes on shared strings"""
    return _against_procrustes(lab, "train", "--concepts", 300)
