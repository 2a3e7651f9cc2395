"""The symbols of batch minimum-norm regression, and the shorthands built from them."""

import sympy as sp

from batchrisk.theory.quantity import Quantity, as_written
from batchrisk.theory.symbols import SYMBOLS

gamma, xi, b, snr, n, p = (SYMBOLS[name] for name in ("gamma", "xi", "b", "snr", "n", "p"))
alpha, j, t, b1, b2 = (SYMBOLS[name] for name in ("alpha", "j", "t", "b1", "b2"))
gain, scale, penalty, workers = (SYMBOLS[name] for name in ("gain", "scale", "penalty", "workers"))
overlap, squared_norm = SYMBOLS["overlap"], SYMBOLS["squared_norm"]
observed_share, base_risk = SYMBOLS["observed_share"], SYMBOLS["base_risk"]
batches, scatter = SYMBOLS["batches"], SYMBOLS["scatter"]
feature_form, mixed_form, noise_form = (SYMBOLS[f"{x}_form"] for x in ("feature", "mixed", "noise"))
eigenvalue, effective_penalty = SYMBOLS["eigenvalue"], SYMBOLS["effective_penalty"]
kept_total, freedom_ratio = SYMBOLS["kept_total"], SYMBOLS["freedom_ratio"]
missed_mean, missed_variance = SYMBOLS["missed_mean"], SYMBOLS["missed_variance"]

with as_written():
    nu = Quantity("nu", r"\nu", (1 - xi) / xi)
    k = Quantity("k", "k", (b - 1) * xi)
    D = Quantity("D", "D", gamma * b + k)

    excess = Quantity("excess", "", gamma * b - 1)
    shortfall = Quantity("shortfall", "", 1 - gamma * b)
    b_minus_k = Quantity("b_minus_k", "", b - k, stable=b * (1 - xi) + xi)
    ratio_minus_xi = Quantity("ratio_minus_xi", "", gamma * b - xi, stable=excess + (1 - xi))

    # The three regimes, by the summaries' own ratio of features to samples.
    ABOVE = gamma * b > 1
    BELOW = gamma * b < 1
    AT_INTERPOLATION = sp.Eq(gamma * b, 1)
    WHOLE_BATCH = sp.Eq(b, sp.floor(b))
    NOISY = xi < 1
    NOISELESS = sp.Eq(xi, 1)
