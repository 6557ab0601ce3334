"""Greedy search in many directions with one loading; `fairseq-generate` takes one direction a call.

Each input line is a target language and the source's words.

Usage: fairseq_translate.py CHECKPOINT <INPUT >OUTPUT
"""

import sys

import torch
from fairseq import checkpoint_utils
from fairseq.data.data_utils import collate_tokens
from fairseq.sequence_generator import SequenceGenerator

_BATCH = 256


def main() -> None:
    models, _, task = checkpoint_utils.load_model_ensemble_and_task([sys.argv[1]])
    words = task.target_dictionary
    search = SequenceGenerator(models, words, beam_size=1, max_len_a=3, max_len_b=10)
    sources = [
        torch.tensor([words.index(f"__{language}__"), *map(words.index, rest), words.eos()])
        for language, *rest in map(str.split, sys.stdin)
    ]
    assert all(source[0] != words.unk() for source in sources)
    order = sorted(range(len(sources)), key=lambda row: len(sources[row]))
    outputs = {}
    for first in range(0, len(order), _BATCH):
        rows = order[first : first + _BATCH]
        batch = {
            "src_tokens": collate_tokens([sources[r] for r in rows], words.pad(), left_pad=True),
            "src_lengths": torch.tensor([len(sources[row]) for row in rows]),
        }
        for row, found in zip(rows, search.generate(models, {"net_input": batch}), strict=True):
            outputs[row] = " ".join(filter(str.isdigit, (words[t] for t in found[0]["tokens"])))
    for row in range(len(sources)):
        print(outputs[row])


if __name__ == "__main__":
    main()
