"""Translates standard input to outputs of one length, and reports as `gourmet translate --stats`.

The clock covers cutting, decoding and joining the text, but not loading the model.
"""

import argparse
import json
import sys
import time

import ctranslate2
import sentencepiece


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("vocabulary")
    for flag in ("--replicas", "--threads", "--batch", "--beam", "--length"):
        parser.add_argument(flag, type=int, required=True)
    flags = parser.parse_args()
    vocabulary = sentencepiece.SentencePieceProcessor(model_file=flags.vocabulary)
    translator = ctranslate2.Translator(
        flags.model, inter_threads=flags.replicas, intra_threads=flags.threads
    )

    start = time.perf_counter()
    lines = [line.removesuffix("\n") for line in sys.stdin]
    sources = [list(map(str, pieces)) for pieces in vocabulary.encode(lines)]
    results = translator.translate_batch(
        sources,
        max_batch_size=flags.batch,
        beam_size=flags.beam,
        min_decoding_length=flags.length,
        max_decoding_length=flags.length,
    )
    targets = [result.hypotheses[0] for result in results]
    numbers = [[int(word) for word in target if word.isdigit()] for target in targets]
    print("\n".join(vocabulary.decode(numbers)), flush=True)
    stats = {
        "sentences": len(lines),
        "source_tokens": sum(len(source) + 1 for source in sources),
        "target_tokens": sum(map(len, targets)),
        "seconds": time.perf_counter() - start,
    }
    print(json.dumps(stats), file=sys.stderr)


if __name__ == "__main__":
    main()
