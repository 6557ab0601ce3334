"""A plain `base` Transformer as a careful PyTorch user would train it. The last line is JSON.

Usage: pytorch_baseline.py CORPUS warm|time

It has bf16 autocast, fused projections, SDPA, fused AdamW and no host synchronisation in a step.
Batches are sorted by length from 400 steps' worth of sentences, and wait on the GPU. Only the
lengths come from the corpus, since no other part of a sentence changes the speed.
"""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import h5py
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

WIDTH, HEADS, LAYERS, PIECES, DROPOUT = 512, 8, 6, 64000, 0.1
BATCH_TOKENS, TEMPERATURE, SORTED_STEPS, TIMED_STEPS = 25000, 5, 400, 60
Batch = tuple[Tensor, Tensor, Tensor, Tensor]


def attend(q: Tensor, k: Tensor, v: Tensor, visible: Tensor | None) -> Tensor:
    q, k, v = (x.unflatten(-1, (HEADS, -1)).transpose(1, 2) for x in (q, k, v))
    out = functional.scaled_dot_product_attention(q, k, v, visible, is_causal=visible is None)
    return out.transpose(1, 2).flatten(2)


class Layer(nn.Module):  # type: ignore[misc]
    def __init__(self, decodes: bool) -> None:
        super().__init__()
        self.norms = nn.ModuleList(nn.LayerNorm(WIDTH) for _ in range(2 + decodes))
        self.projections, self.output = nn.Linear(WIDTH, 3 * WIDTH), nn.Linear(WIDTH, WIDTH)
        self.expand, self.contract = nn.Linear(WIDTH, 4 * WIDTH), nn.Linear(4 * WIDTH, WIDTH)
        if decodes:
            self.query, self.memory = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, 2 * WIDTH)
            self.source_output = nn.Linear(WIDTH, WIDTH)

    def forward(self, x: Tensor, visible: Tensor, encoded: Tensor | None) -> Tensor:
        q, k, v = self.projections(self.norms[0](x)).chunk(3, -1)
        attended = attend(q, k, v, visible if encoded is None else None)
        x = x + functional.dropout(self.output(attended), DROPOUT)
        if encoded is not None:
            k, v = self.memory(encoded).chunk(2, -1)
            attended = attend(self.query(self.norms[2](x)), k, v, visible)
            x = x + functional.dropout(self.source_output(attended), DROPOUT)
        hidden = self.expand(self.norms[1](x)).relu()
        return x + functional.dropout(self.contract(hidden), DROPOUT)


def smoothed_loss(states: Tensor, table: Tensor, references: Tensor) -> Tensor:
    logits = functional.linear(states.flatten(0, 1), table)
    return functional.cross_entropy(logits, references.flatten(), label_smoothing=0.1)


class Transformer(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(PIECES, WIDTH)
        nn.init.normal_(self.embedding.weight, std=WIDTH**-0.5)
        self.encoder = nn.ModuleList(Layer(False) for _ in range(LAYERS))
        self.decoder = nn.ModuleList(Layer(True) for _ in range(LAYERS))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(WIDTH), nn.LayerNorm(WIDTH)
        angles = torch.outer(torch.arange(1024.0), 1e-4 ** torch.linspace(0, 1, WIDTH // 2))
        self.sinusoids = nn.Buffer(torch.cat([angles.sin(), angles.cos()], 1))
        self.loss: Callable[[Tensor, Tensor, Tensor], Tensor] = smoothed_loss

    def compile_regions(self) -> None:
        """Once for each kind of layer and for all shapes, which takes seconds and not minutes."""
        for layer in (*self.encoder, *self.decoder):
            layer.compile(dynamic=True)
        self.loss = torch.compile(smoothed_loss, dynamic=True)

    def embed(self, tokens: Tensor) -> Tensor:
        x = self.embedding(tokens) * WIDTH**0.5 + self.sinusoids[: tokens.size(1)]
        return functional.dropout(x, DROPOUT).bfloat16()

    def forward(self, source: Tensor, visible: Tensor, inputs: Tensor, wanted: Tensor) -> Tensor:
        x = self.embed(source)
        for layer in self.encoder:
            x = layer(x, visible, None)
        encoded, y = self.encoder_norm(x).bfloat16(), self.embed(inputs)
        for layer in self.decoder:
            y = layer(y, visible, encoded)
        return self.loss(self.decoder_norm(y), self.embedding.weight, wanted)


def sample_lengths(corpus: Path, draw: np.random.Generator) -> np.ndarray:
    """[sentences, 2]: source and target rows, with the tag and the ends of sentence."""
    directions = []
    for path in sorted(corpus.glob("*.h5")):
        with h5py.File(path, locking=False) as file:
            blocks = [np.diff(block["offsets"][:]) for block in file["train"].values()]
        pairs = np.concatenate(blocks).reshape(-1, 2).astype(np.int64)
        directions += [pairs, pairs[:, ::-1]]
    weights = np.array([len(pairs) for pairs in directions]) ** (1 / TEMPERATURE)
    counts = draw.multinomial(SORTED_STEPS * BATCH_TOKENS // 20, weights / weights.sum())
    drawn = [draw.choice(pairs, count) for pairs, count in zip(directions, counts, strict=True)]
    return np.concatenate(drawn) + np.array([2, 1])


def make_batches(lengths: np.ndarray) -> list[Batch]:
    """Evenly spaced among all the length buckets, in a fixed random order."""
    lengths = lengths[np.lexsort((lengths[:, 1], lengths.max(1)))]
    totals = lengths[:, 1].cumsum()
    cuts = np.searchsorted(totals, np.arange(BATCH_TOKENS, totals[-1], BATCH_TOKENS))
    buckets = np.split(lengths, cuts)[:-1]
    batches = []
    for turn in np.random.default_rng(1).permutation(TIMED_STEPS):
        bucket = torch.tensor(buckets[int((turn + 0.5) * len(buckets) / TIMED_STEPS)]).cuda()
        source, target = (torch.arange(int(n.max())).cuda() < n[:, None] for n in bucket.T)
        tokens = [torch.randint_like(real, PIECES, dtype=torch.long) for real in (source, target)]
        wanted = tokens[1].roll(1, 0).masked_fill(~target, -100)
        batches.append((tokens[0], source[:, None, None], tokens[1], wanted))
    return batches


def seconds_of(work: Callable[[], object]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    work()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def matrix_rate() -> float:
    """The best of a few bursts of large products on random numbers."""
    a, b = torch.randn(2, 8192, 8192, device="cuda", dtype=torch.bfloat16)
    seconds = min(seconds_of(lambda: [a @ b for _ in range(10)]) for _ in range(4))
    return 10 * 2 * 8192**3 / seconds


def main() -> None:
    rate = matrix_rate()
    lengths = sample_lengths(Path(sys.argv[1]), np.random.default_rng(1))
    batches = make_batches(lengths)
    tokens = sum(int((batch[3] >= 0).sum()) for batch in batches)
    real = tokens + sum(int(batch[1].sum()) for batch in batches)
    model = Transformer().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, (0.9, 0.98), fused=True)

    def train() -> None:
        for batch in batches:
            with torch.autocast("cuda", torch.bfloat16):
                loss = model(*batch)
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            optimizer.step()
            optimizer.zero_grad()

    def speed() -> float:
        train()
        return tokens / seconds_of(train) if sys.argv[2] == "time" else 0

    eager = speed() if sys.argv[2] == "time" else 0
    model.compile_regions()
    result = {
        "card": torch.cuda.get_device_name(),
        "matrix_rate": rate,
        "mean_length": float(lengths[:, 1].mean()),
        "longest": int(lengths[:, 1].max()),
        "padding": 1 - real / sum(batch[0].numel() + batch[2].numel() for batch in batches),
        "eager": eager,
        "compiled": speed(),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
