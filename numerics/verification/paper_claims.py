"""The paper's claims in prose, each with a verdict and the check that confirms that verdict."""

from collections.abc import Callable
from dataclasses import dataclass

from batchrisk.numerics.montecarlo.runner import Sampling
from batchrisk.numerics.verification import claim_checks as checks

HOLDS, ON_A_RANGE, FAILS = "holds", "holds on a range", "fails at a point"

_GRID = "on a grid of gamma from 1 to 50 and xi from 0.005 to 0.995"
_AGAINST_AVERAGING = "gamma from 1 to 4 and xi from 0.1 to 0.99, with two or more workers"


@dataclass(frozen=True)
class Claim:
    """`where` gives the range or the point, and how it is established; `home` is where it lives."""

    name: str
    statement: str
    verdict: str
    where: str
    home: str
    check: Callable[[Sampling], object]


CLAIMS = (
    Claim(
        "b = 1 is min-norm",
        "BMN with batches of one row is min-norm.",
        HOLDS,
        "On random data, against NumPy's pseudo-inverse; the risks' equality is a derivation step.",
        "min_norm_risk",
        lambda how: checks.is_min_norm(how, (1,), orthogonal=False),
    ),
    Claim(
        "orthogonal rows",
        "With orthogonal rows, BMN is min-norm at every b.",
        HOLDS,
        "On random orthogonal rows of unequal length, at b = 1.5, 2, 5 and n.",
        "estimate",
        lambda how: checks.is_min_norm(how, (1.5, 2, 5, 24), orthogonal=True),
    ),
    Claim(
        "the bounds meet",
        "The upper and lower bounds meet as gamma grows.",
        HOLDS,
        "Proved symbolically, for BMN and SBMN.",
        "bmn_upper_bound",
        checks.bounds_meet,
    ),
    Claim(
        "BMN's bound and b",
        "BMN's upper bound is tighter for smaller batches.",
        ON_A_RANGE,
        "Proved symbolically for gamma >= 1, from the exact gap. "
        "Not so at gamma = 0.5, xi = 0.8, b = 3, near the interpolation point.",
        "bmn_gap",
        checks.bmn_bound_loosens,
    ),
    Claim(
        "SBMN's bound and b",
        "SBMN's upper bound is tighter for larger batches.",
        HOLDS,
        "Proved symbolically, from the exact gap.",
        "sbmn_gap",
        checks.sbmn_bound_tightens,
    ),
    Claim(
        "the best b falls",
        "The best b falls as gamma or xi grows.",
        ON_A_RANGE,
        f"For gamma >= 1: whole and real b, bound and exact risk, BMN and SBMN, {_GRID}.",
        "optimal_batch_size",
        checks.best_b_falls,
    ),
    Claim(
        "BMN against zero",
        "BMN is worse than the zero estimate when xi < 1/2.",
        ON_A_RANGE,
        "Proved symbolically for gamma*b > 1. Not so at gamma = 0.1, xi = 0.4, b = 1.",
        "bmn_risk",
        checks.bmn_worse_than_zero,
    ),
    Claim(
        "SBMN against zero",
        "Optimised SBMN is never worse than the zero estimate.",
        HOLDS,
        "Proved symbolically: large batches already do better.",
        "sbmn_risk_large_batch",
        checks.sbmn_better_than_zero,
    ),
    Claim(
        "SBMN against min-norm",
        "Optimised SBMN beats min-norm.",
        ON_A_RANGE,
        "Proved symbolically for gamma > xi/(1 + 2*xi), with noise. "
        "Not so at gamma = 0.1, xi = 0.8.",
        "sbmn_risk",
        checks.sbmn_beats_min_norm,
    ),
    Claim(
        "SBMN against BMN",
        "SBMN's risk is never above that of BMN with the same b.",
        ON_A_RANGE,
        "Proved symbolically for gamma*b > 1, and for b >= 2. "
        "Not so at gamma = 0.1, xi = 0.8, b = 1.",
        "sbmn_risk",
        checks.sbmn_below_bmn,
    ),
    Claim(
        "SBMN against averaging",
        "Optimised SBMN beats optimised server averaging in almost all settings.",
        ON_A_RANGE,
        f"In the limit, on 84% of a grid of {_AGAINST_AVERAGING}. "
        "Elsewhere on it, SBMN's risk is less than 8% higher.",
        "averaging_risk",
        checks.sbmn_beats_averaging,
    ),
    Claim(
        "BMN against averaging",
        "Optimised BMN beats optimised server averaging only above a threshold of the SNR.",
        HOLDS,
        f"In the limit, on a grid of {_AGAINST_AVERAGING}.",
        "averaging_risk",
        checks.bmn_beats_averaging,
    ),
    Claim(
        "SBMN nears ridge",
        "Optimised SBMN nears tuned ridge at low SNR.",
        HOLDS,
        "For gamma from 1 to 50 it has over 90% of ridge's gain on zero "
        "at xi = 0.1, and 99% at 0.01.",
        "tuned_ridge_risk",
        checks.sbmn_nears_ridge,
    ),
    Claim(
        "averaging at fixed b",
        "Averaging with a fixed b tends to risk 1.",
        HOLDS,
        "Proved symbolically from the exact finite-size risk.",
        "averaging_fixed_batch_risk",
        checks.averaging_tends_to_one,
    ),
    Claim(
        "b and n/b",
        "Batch sizes b and n/b behave alike.",
        ON_A_RANGE,
        "Within 4% by the finite-size formula, at n = 2000, b from 2 to 40, gamma from 1.1 to 4 "
        "and xi from 0.3 to 0.95.",
        "bmn_finite_risk",
        checks.b_and_n_over_b,
    ),
    Claim(
        "iterating",
        "Iterated BMN equals one level with the product of the batch sizes.",
        HOLDS,
        "Derived in the limit, and simulated to 3% at gamma = 1.5, xi = 0.6, levels 3 and 2.",
        "iterated_bmn_risk",
        checks.iterating,
    ),
    Claim(
        "rising risk, real b",
        "The optimised risk rises with gamma, if b may be fractional.",
        ON_A_RANGE,
        f"SBMN at every xi, BMN from xi = 1/2, and BMN's bound from about 0.62, {_GRID}.",
        "optimal_batch_size",
        checks.rises_with_gamma,
    ),
    Claim(
        "rising risk, whole b",
        "The optimised risk rises with gamma, for whole b.",
        FAILS,
        "At xi = 0.99, BMN's risk falls by 0.17 between gamma = 1.03 and 1.11.",
        "optimal_batch_size",
        checks.dips_for_whole_b,
    ),
    Claim(
        "latent space",
        "In the latent-space model BMN's risk, like min-norm's, is least as gamma grows, "
        "and it does not explode at gamma = 1.",
        ON_A_RANGE,
        "By the formula for correlated features, at b = 2, n = 400, 20 hidden variables, gamma "
        "from 0.1 to 100 and xi from 0.3 to 0.99. The peak moves to gamma = 1/b. "
        "The figure latent-space has simulations.",
        "prediction_risk",
        checks.latent_space,
    ),
)
