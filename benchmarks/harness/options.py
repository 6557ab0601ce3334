"""What the command line decides, and where things are."""

from dataclasses import dataclass
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parent.parent
ROOT = BENCHMARKS.parent
DRIVERS = BENCHMARKS / "drivers"
DEPENDENCIES = ROOT / ".deps"


@dataclass(frozen=True)
class Options:
    """Each field is described by its flag in `cli`."""

    data: Path
    cache: Path
    gourmet: Path
    cores: int
    ranks: int
    # Only benchmarks/run sets the rest.
    peers: tuple[str, ...] = ()
    rounds: int = 1
    base_tokens: int = 13_000
    bleu_steps: int = 740
    estimate_fairseq: bool = False
    pool_precision: str = "int8"
    compile_eole: bool = False

    @property
    def gourmet_cache(self) -> Path:
        """Corpora and models in Gourmet's own formats, which a new build may outdate."""
        return self.cache / "gourmet"

    @property
    def scratch(self) -> Path:
        """What the timed runs write. It stays until the next run, for diagnosis."""
        return self.cache / "scratch"
