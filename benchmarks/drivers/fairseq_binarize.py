"""Binarises every file of a folder in one process; `fairseq-preprocess` takes one pair a call.

fairseq loads a validation set for every pair even with validation off, so each gets one line.

Usage: fairseq_binarize.py DICTIONARY INPUT_FOLDER OUTPUT_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import torch
from fairseq.data import Dictionary, indexed_dataset


def write(dictionary: Dictionary, lines: list[str], prefix: Path) -> None:
    builder = indexed_dataset.make_builder(f"{prefix}.bin", "mmap", len(dictionary))
    for line in lines:
        indices = [*map(dictionary.index, line.split()), dictionary.eos()]
        builder.add_item(torch.from_numpy(np.array(indices)))
    builder.finalize(f"{prefix}.idx")


def main() -> None:
    dictionary, out = Dictionary.load(sys.argv[1]), Path(sys.argv[3])
    for path in Path(sys.argv[2]).glob("[!.]*"):
        lines = path.read_text().splitlines()
        write(dictionary, lines, out / path.name)
        if path.name.startswith("train."):
            write(dictionary, lines[:1], out / path.name.replace("train.", "valid."))


if __name__ == "__main__":
    main()
