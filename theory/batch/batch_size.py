"""The optimal batch size.

Above the interpolation point each objective's slope in b has the sign of a quadratic. The
quadratic is negative at b = 1/gamma, so its larger root is the only minimum when A > 0, and the
objective falls for ever when A <= 0.
"""

from dataclasses import dataclass

import sympy as sp

from batchrisk.theory.batch.record import Record
from batchrisk.theory.batch.setting import SUMMARIES
from batchrisk.theory.batch.sources import published
from batchrisk.theory.batch.symbols import ABOVE, BELOW, D, b, excess, gamma, k, shortfall, xi
from batchrisk.theory.core.quantity import Quantity, as_written
from batchrisk.theory.core.record import Source, derived

SETTING = SUMMARIES

_BY_DIFFERENTIATING = derived("by differentiating the exact risk")


@dataclass(frozen=True)
class _Slope:
    """An objective's quadratic, and the forms of it that do not cancel in floating point."""

    name: str
    objective: str
    source: Source
    A: sp.Expr
    B: sp.Expr
    C: sp.Expr
    stable_A: sp.Expr
    stable_value: sp.Expr
    discriminant: sp.Expr
    threshold: sp.Expr
    threshold_source: Source | None = None


def _records(slope: _Slope) -> tuple[Record, Record, Record]:
    A = Quantity("A", "A", slope.A, stable=slope.stable_A)
    B, C = Quantity("B", "B", slope.B), Quantity("C", "C", slope.C)
    discriminant = Quantity("discriminant", "", B**2 - 4 * A * C, stable=slope.discriminant)
    polynomial = Record(
        Quantity(f"{slope.name}_polynomial", "P(b)", A * b**2 + B * b + C, slope.stable_value),
        f"Quadratic with the sign of the slope in b of {slope.objective}",
        slope.source,
        (ABOVE,),
        folded=(A, B, C),
    )
    root = Record(
        Quantity(f"{slope.name}_optimal_b", r"b^{\star}", (-B + sp.sqrt(discriminant)) / (2 * A)),
        f"Real b that minimises {slope.objective} above the interpolation point; "
        "if it is below 1, take b = 1",
        slope.source,
        (A > 0,),
        folded=(A, B, C),
    )
    threshold = Record(
        Quantity(f"{slope.name}_threshold", r"\xi_0", slope.threshold),
        f"Up to this xi, {slope.objective} falls with b above the interpolation point",
        slope.threshold_source or slope.source,
    )
    return polynomial, root, threshold


_BOUND_THRESHOLD = sp.CRootOf(sp.Poly(2 * xi**3 - 2 * xi**2 + 2 * xi - 1, xi), 0)
_HALF = sp.Rational(1, 2)

with as_written():
    _blend = Quantity("blend", "", gamma * (1 - xi) + xi)
    # A is split into its positive and negative parts, so that its sign is judged within rounding.
    _shrunk_A = gamma * (gamma * (2 * xi - 1) - xi * (1 - xi))
    _shrunk_stable_A = gamma**2 * xi - gamma * (1 - xi) * (gamma + xi)

    BMN_BOUND_POLYNOMIAL, BMN_BOUND_ROOT, BMN_BOUND_THRESHOLD = _records(
        _Slope(
            "bmn_bound",
            "BMN's upper bound",
            published("Section 6.1"),
            A=gamma**2 * (2 * xi**3 - 2 * xi**2 + 2 * xi - 1)
            + gamma * xi * (xi**3 - 3 * xi**2 + 4 * xi - 2)
            - xi**2 * (1 - xi) ** 2,
            B=-2
            * xi
            * (
                gamma**2 * (1 - xi) ** 2
                + gamma * (xi**3 - 2 * xi**2 + 3 * xi - 1)
                - xi * (1 - xi) ** 2
            ),
            C=xi * (gamma * (1 - xi) ** 2 * (1 + xi) + xi**2 * (2 - xi)),
            stable_A=gamma**2 * xi**2
            - (1 - xi) * ((1 - xi) * (gamma + xi) ** 2 + gamma * xi**2 * (2 * gamma + xi)),
            stable_value=xi**2 * excess**2
            - (1 - xi) * ((1 - xi) * D**2 + gamma * xi * (1 + k) * (D + excess)),
            discriminant=4 * xi * (1 - xi) * _blend**3 * ((1 - xi) + gamma * xi),
            threshold=_BOUND_THRESHOLD,
        )
    )
    SBMN_BOUND_POLYNOMIAL, SBMN_BOUND_ROOT, SBMN_BOUND_THRESHOLD = _records(
        _Slope(
            "sbmn_bound",
            "SBMN's upper bound",
            derived("by minimising the bound, as arXiv:2306.08432, Section 8 proposes"),
            A=gamma * xi * (gamma * (2 * xi - 1) - xi * (1 - xi)),
            B=-2 * gamma * (gamma * (1 - xi) ** 2 + xi * (xi**2 - xi + 1)),
            C=gamma * (1 - xi) ** 2 * (1 + xi) + xi,
            stable_A=gamma**2 * xi**2 - gamma * xi * (1 - xi) * (gamma + xi),
            stable_value=xi * excess**2 - gamma * (1 - xi) * (1 + k) * (D + excess),
            discriminant=4 * gamma * (1 - xi) * _blend**3,
            threshold=_HALF,
            threshold_source=published("Section 8"),
        )
    )
    BMN_POLYNOMIAL, BMN_ROOT, BMN_THRESHOLD = _records(
        _Slope(
            "bmn",
            "BMN's exact risk",
            _BY_DIFFERENTIATING,
            A=gamma * (gamma * (2 * xi**2 - 1) - xi * (1 - xi)),
            B=-2 * gamma * xi * (2 * xi - 1),
            C=xi**2,
            stable_A=gamma**2 * xi**2 - gamma * (1 - xi) * (gamma * (1 + xi) + xi),
            stable_value=xi**2 * excess**2 - gamma * b * (1 - xi) * (D + xi * excess),
            discriminant=4 * gamma * xi**2 * (1 - xi) * (gamma * (1 - xi) + _blend),
            threshold=1 / sp.sqrt(2),
        )
    )
    SBMN_POLYNOMIAL, SBMN_ROOT, SBMN_THRESHOLD = _records(
        _Slope(
            "sbmn",
            "SBMN's exact risk",
            _BY_DIFFERENTIATING,
            A=_shrunk_A,
            B=-2 * gamma * xi,
            C=xi * (2 - xi),
            stable_A=_shrunk_stable_A,
            stable_value=xi * excess**2 - (1 - xi) * (gamma * b**2 * (gamma + xi) - xi),
            discriminant=4 * gamma * xi * (1 - xi) * (2 * gamma * (1 - xi) + xi * (2 - xi)),
            threshold=_HALF,
        )
    )
    TUNED_POLYNOMIAL, TUNED_ROOT, TUNED_THRESHOLD = _records(
        _Slope(
            "tuned_bmn",
            "tuned BMN's exact risk",
            _BY_DIFFERENTIATING,
            A=_shrunk_A,
            B=-2 * gamma * xi**2,
            C=xi**2,
            stable_A=_shrunk_stable_A,
            stable_value=xi**2 * excess**2 - gamma * b**2 * (1 - xi) * _blend,
            discriminant=4 * gamma * xi**2 * (1 - xi) * _blend,
            threshold=_HALF,
        )
    )

    SBMN_CUBIC = Record(
        Quantity(
            "sbmn_polynomial_below",
            "P(b)",
            gamma * b * (1 + k) * (b * xi + (1 - xi) * (2 - gamma * b))
            - 2 * (1 - xi) * shortfall**2,
        ),
        "Cubic with the sign of the slope in b of SBMN's risk, with more summaries than features",
        _BY_DIFFERENTIATING,
        (BELOW,),
    )
