"""The machine's matrix-product rate: the best large fp32 product of any library at hand."""

import sys
from typing import NamedTuple

from harness.environments import environment, thread_limit
from harness.errors import CannotRunError
from harness.files import say
from harness.options import DEPENDENCIES, DRIVERS
from harness.process import Command, run

_LIBRARIES = {"oneDNN": "libdnnl.so*", "MKL": "libmkl_rt.so*", "OpenBLAS": "libopenblas.so*"}


class Ceiling(NamedTuple):
    flops: float
    library: str


def measure_ceiling(cores: int) -> Ceiling:
    environment("tools")
    rates = []
    for name, pattern in _LIBRARIES.items():
        paths = [*DEPENDENCIES.glob(f"*/lib/{pattern}"), *DEPENDENCIES.glob(f"*/*/lib/{pattern}")]
        if paths:
            command = Command([sys.executable, DRIVERS / "gemm.py", paths[0]], thread_limit(cores))
            try:
                rates.append(Ceiling(float(run(command).text), name))
                say(f"ceiling: {name} {rates[-1].flops / 1e9:.1f} GFLOP/s")
            except CannotRunError as error:
                say(f"ceiling: {name} cannot run: {error}")
    if not rates:
        raise CannotRunError("no matrix library could run")
    return max(rates)
