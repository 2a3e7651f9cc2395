"""The SymPy symbols in which the formulas are written: one for each argument, by its name.

>>> from batchrisk.symbols import b, gamma, lam
>>> gamma.is_positive
True
"""

import sympy

from batchrisk.theory.symbols import SYMBOLS as _SYMBOLS

__all__ = list(_SYMBOLS)


def __getattr__(name: str) -> sympy.Symbol:
    if name not in _SYMBOLS:
        raise AttributeError(f"no formula has the symbol {name!r}")
    return _SYMBOLS[name]


def __dir__() -> list[str]:
    return __all__
