"""The command line of benchmarks/reproduce."""

import argparse
import json
from collections.abc import Callable

from harness.cli import add_common_options, options_from
from harness.errors import CannotRunError
from harness.files import say
from harness.reproduce import (
    ablation,
    cleaning,
    dictionaries,
    embeddings,
    language_vectors,
    monolingual,
    parents,
    pivots,
    second_source,
    zero_shot,
)
from harness.reproduce.lab import Lab, Result

METHODS: dict[str, Callable[[Lab], Result]] = {
    "zero-shot": zero_shot.on_multi30k,
    "zero-shot-100": zero_shot.on_mini100,
    "same-time": zero_shot.same_time,
    "ablation": ablation.ablation,
    "parent-child": parents.parent_child,
    "add-language": parents.add_language,
    "pivot-adapter": pivots.adapter,
    "stepwise": pivots.stepwise,
    "pivot-synthetic": pivots.synthetic,
    "transliteration": cleaning.transliteration,
    "alignment-filter": cleaning.alignment_filter,
    "language-vectors": language_vectors.language_vectors,
    "back-translation": monolingual.back_translation,
    "iterative-back-translation": monolingual.iterative,
    "mbart": monolingual.mbart,
    "monolingual-pretraining": monolingual.pretraining,
    "xlm": monolingual.xlm,
    "lm-prior": monolingual.lm_prior,
    "probabilistic-back-translation": monolingual.probabilistic,
    "co-training": monolingual.co_training,
    "inline-terms": dictionaries.inline_terms,
    "constrained-decoding": dictionaries.constrained_decoding,
    "lexicon-bias": dictionaries.lexicon_bias,
    "lexicon-memory": dictionaries.lexicon_memory,
    "dictionary-as-data": dictionaries.dictionary_as_data,
    "multi-source": second_source.multi_source,
    "embedding-flows": embeddings.flows,
    "embedding-concepts": embeddings.concepts,
}


def main() -> int:
    parser = argparse.ArgumentParser(
        prog="benchmarks/reproduce",
        description="Trains and scores a method beside its baseline. The last line is JSON.",
        epilog="methods:\n" + "\n".join(f"  {n:31} {m.__doc__}" for n, m in METHODS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("method", choices=METHODS, metavar="METHOD")
    parser.add_argument("--seed", type=int, default=1)
    add_common_options(parser)
    flags = parser.parse_args()
    try:
        result = METHODS[flags.method](Lab(options_from(parser, flags), flags.seed))
    except CannotRunError as error:
        say(f"cannot run: {error}")
        return 1
    print(json.dumps(result._asdict()))
    return 0
