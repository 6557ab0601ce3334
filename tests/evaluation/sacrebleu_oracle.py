"""Scores many small corpora with sacreBLEU in one start.

A line of input is one corpus: hypothesis, reference, hypothesis, reference... as hexadecimal UTF-8, between commas.
For each, and for each metric named in the arguments, a line of output gives the score and the signature.
"""

import sys

try:
    from sacrebleu.metrics import BLEU, CHRF, TER
except ModuleNotFoundError:
    sys.exit(127)


def metric_named(name):
    if name == "ter":
        return TER()
    if name.startswith("chrf"):
        return CHRF(word_order=name.count("+"))
    return BLEU(tokenize=name, force=True)


metrics = [metric_named(name) for name in sys.argv[1:]]
for corpus in sys.stdin:
    lines = [bytes.fromhex(line).decode() for line in corpus.split(",")]
    for metric in metrics:
        print(
            metric.corpus_score(lines[0::2], [lines[1::2]]).score,
            metric.get_signature(),
        )
