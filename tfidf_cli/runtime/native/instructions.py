"""Processor instructions that kernels can call.

The bodies here say what each does, and are what plain numba compiles. `native.compiler` replaces each by one
instruction.
"""

import numpy as np

from tfidf_cli.runtime.array_types import Array, Floats
from tfidf_cli.runtime.native.signatures import Kernel


def prefetch(array: Array, index: int) -> None:
    """Ask the processor to start loading `array.flat[index]`. Any index is safe."""


def add_4(target: Floats, target_start: int, source: Floats, source_start: int, factor: np.float32) -> None:
    """Add `factor` times 4 entries of the source to 4 of the target. LLVM vectorises such short loops badly."""
    for lane in range(4):
        target.flat[target_start + lane] += factor * source.flat[source_start + lane]


def add_8(target: Floats, target_start: int, source: Floats, source_start: int, factor: np.float32) -> None:
    """Like `add_4`, for 8 entries."""
    add_4(target, target_start, source, source_start, factor)
    add_4(target, target_start + 4, source, source_start + 4, factor)


ALL: tuple[Kernel, ...] = (prefetch, add_4, add_8)
