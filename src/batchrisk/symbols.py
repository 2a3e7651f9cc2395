"""The SymPy symbols in which the formulas are written."""

from batchrisk.theory.batch.symbols import (
    alpha,
    b,
    gain,
    gamma,
    n,
    p,
    penalty,
    scale,
    snr,
    t,
    workers,
    xi,
)

__all__ = ["alpha", "b", "gain", "gamma", "n", "p", "penalty", "scale", "snr", "t", "workers", "xi"]
