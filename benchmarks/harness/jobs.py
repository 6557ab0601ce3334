"""The work that every side is given, and the arithmetic that it needs."""

from dataclasses import dataclass

DROPOUT = 0.1
LABEL_SMOOTHING = 0.1
TEMPERATURE = 5


@dataclass(frozen=True)
class Corpus:
    name: str
    pieces: int

    @property
    def key(self) -> str:
        return f"{self.name}-{self.pieces}"


@dataclass(frozen=True)
class Shape:
    preset: str
    layers: int  # Of the encoder, and of the decoder.
    width: int
    feed_forward: int
    heads: int


MULTI30K = Corpus("multi30k-zero", 4_000)
MINI100 = Corpus("mini100", 64_000)
MINI100_SMALL = Corpus("mini100", 16_000)  # For models that a CPU can train.
BIBLE = Corpus("bible", 16_000)
BRETON = Corpus("br-fr", 1_000)

TINY = Shape("tiny", 3, 128, 512, 4)
SMALL = Shape("small", 6, 256, 1024, 4)
BASE = Shape("base", 6, 512, 2048, 8)
DEEP = Shape("deep", 24, 512, 2048, 8)


@dataclass(frozen=True)
class Model:
    shape: Shape
    corpus: Corpus

    @property
    def name(self) -> str:
        return f"{self.shape.preset}-{self.corpus.name}"

    def forward_flops(self, source: float, target: float) -> float:
        """Operations in the weight products of a plain Transformer, for so many tokens.

        Padding and attention scores are left out; the scores add about 2% to `tiny`.
        """
        width = self.shape.width
        feed_forward = 2 * width * self.shape.feed_forward
        # A source token also pays for its keys and values in the decoder's cross-attention.
        per_token = self.shape.layers * (6 * width * width + feed_forward)
        return 2 * (per_token * (source + target) + target * width * self.corpus.pieces)


TINY_MODEL = Model(TINY, MULTI30K)
BASE_MODEL = Model(BASE, MINI100)
TINY_STEP_TOKENS = 1_700


@dataclass(frozen=True)
class Training:
    model: Model
    step_tokens: int  # Real target tokens: with EOS, without padding.
    warm_up_steps: int
    timed_steps: int
    cores: int

    @property
    def steps(self) -> int:
        return self.warm_up_steps + self.timed_steps


@dataclass(frozen=True)
class Decoding:
    model: Model
    text: str  # A key of `texts.SOURCES`.
    sentences: int
    length: int  # Of every output, in pieces, without EOS.
    cores: int
    beam: int = 1
    precision: str = "fp32"

    @property
    def target_tokens(self) -> int:
        return self.sentences * self.length
