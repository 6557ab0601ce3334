"""Prints the best fp32 matrix-product rate of a library, in operations a second.

Usage: gemm.py LIBRARY.so, for oneDNN or any CBLAS.
"""

import ctypes
import sys
import time
from array import array
from collections.abc import Callable

SIZES = ((2048, 2048, 2048), (4096, 2048, 512))
REPEATS = 5
ROW_MAJOR, AS_IS = 101, 111


def product(library: ctypes.CDLL, m: int, n: int, k: int) -> Callable[[], object]:
    """A call that computes C[m, n] = A[m, k] B[k, n]."""
    a, b, c = (
        (ctypes.c_float * size).from_buffer(array("f", [0.1, -0.7, 0.3, 0.9]) * (size // 4))
        for size in (m * k, k * n, m * n)
    )
    one, zero = ctypes.c_float(1), ctypes.c_float(0)
    rows, columns, depth = map(ctypes.c_int64, (m, n, k))
    operands = (rows, columns, depth, one, a, depth, b, columns, zero, c, columns)
    if hasattr(library, "dnnl_sgemm"):
        return lambda: library.dnnl_sgemm(ctypes.c_char(b"N"), ctypes.c_char(b"N"), *operands)
    return lambda: library.cblas_sgemm(ROW_MAJOR, AS_IS, AS_IS, *operands)


def main() -> None:
    library = ctypes.CDLL(sys.argv[1])
    best = 0.0
    for m, n, k in SIZES:
        multiply = product(library, m, n, k)
        for _ in range(REPEATS):
            start = time.perf_counter()
            multiply()
            best = max(best, 2 * m * n * k / (time.perf_counter() - start))
    print(best)


if __name__ == "__main__":
    main()
