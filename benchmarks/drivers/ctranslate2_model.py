"""Writes a pre-norm Transformer with random, tied embeddings in CTranslate2's format.

Usage: ctranslate2_model.py FOLDER COMPUTE_TYPE LAYERS WIDTH FEED_FORWARD HEADS PIECES
"""

import sys
from typing import Any

import numpy as np
from ctranslate2.specs import TransformerSpec

# ruff: noqa: ANN401
GENERATOR = np.random.default_rng(1)
SPECIALS = ["<unk>", "<s>", "</s>"]


def matrix(rows: int, columns: int) -> Any:
    return GENERATOR.standard_normal((rows, columns), dtype=np.float32) * columns**-0.5


def fill_linear(spec: Any, outputs: int, inputs: int) -> None:
    spec.weight, spec.bias = matrix(outputs, inputs), np.zeros(outputs, np.float32)


def fill_norm(spec: Any, width: int) -> None:
    spec.gamma, spec.beta = np.ones(width, np.float32), np.zeros(width, np.float32)


def fill_attention(spec: Any, width: int, fused: tuple[int, ...]) -> None:
    """`fused` counts the projections that each of the linear layers holds."""
    fill_norm(spec.layer_norm, width)
    for linear, count in zip(spec.linear, fused, strict=True):
        fill_linear(linear, count * width, width)


def main() -> None:
    folder, compute_type = sys.argv[1:3]
    layers, width, feed_forward, heads, pieces = map(int, sys.argv[3:])
    spec = TransformerSpec.from_config(layers, heads, pre_norm=True)
    embeddings = matrix(pieces, width)
    spec.encoder.embeddings[0].weight = embeddings
    spec.decoder.embeddings.weight = embeddings
    spec.decoder.projection.weight = embeddings
    for stack in (spec.encoder, spec.decoder):
        fill_norm(stack.layer_norm, width)
        for layer in stack.layer:
            fill_attention(layer.self_attention, width, (3, 1))
            fill_norm(layer.ffn.layer_norm, width)
            fill_linear(layer.ffn.linear_0, feed_forward, width)
            fill_linear(layer.ffn.linear_1, width, feed_forward)
    for layer in spec.decoder.layer:
        fill_attention(layer.attention, width, (1, 2, 1))
    words = SPECIALS + [str(piece) for piece in range(len(SPECIALS), pieces)]
    spec.register_source_vocabulary(words)
    spec.register_target_vocabulary(words)
    spec.config.add_source_eos = True
    spec.validate()
    spec.optimize(quantization=compute_type)
    spec.save(folder)


if __name__ == "__main__":
    main()
