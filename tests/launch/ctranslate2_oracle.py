"""Translates and scores with the real CTranslate2, as docs/deploy.md shows it.

Reads a JSON list of jobs on standard input: a `model`, its `sources` as text, `targets` as pieces, the decoder's
`prefix`, and the `lengths` of a translation, least and most.
"""

import json
import sys

# CTranslate2 would load both for its converters, which takes seconds.
sys.modules["torch"] = sys.modules["transformers"] = None

import ctranslate2
import sentencepiece


def answer(job):
    translator = ctranslate2.Translator(job["model"], compute_type="float32")
    pieces = sentencepiece.SentencePieceProcessor(job["model"] + "/vocabulary.model")
    sources = pieces.encode(job["sources"], out_type=str)
    prefix, skip = job["prefix"], len(job["prefix"])
    least, most = (length + skip for length in job["lengths"])
    results = translator.translate_batch(
        sources,
        [prefix] * len(sources) if prefix else None,
        beam_size=1,
        min_decoding_length=least,
        max_decoding_length=most,
    )
    scores = translator.score_batch(
        sources, [prefix + target for target in job["targets"]]
    )
    return {
        "translations": [result.hypotheses[0][skip:] for result in results],
        "scores": [sum(score.log_probs[skip:]) for score in scores],
    }


print(json.dumps([answer(job) for job in json.load(sys.stdin)]))
