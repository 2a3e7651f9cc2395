"""The risk of batch_size="auto" over that of the best fixed b, on the same isotropic draws."""

from itertools import product

from _timing import report

# isort: split
import numpy as np

import batchrisk as br

N, TRIALS = 600, 30
SIZES = (1, 2, 3, 4, 6, 8, 12, 24, 50, 100, 200, 300)


def ratio(gamma: float, xi: float, rng: np.random.Generator) -> float:
    p = round(gamma * N)
    sizes = sorted({*SIZES, br.optimal_batch_size(n=N, p=p, xi=xi).b})
    beta, risks = np.full(p, p**-0.5), np.empty((TRIALS, 1 + len(sizes)))
    for trial in range(TRIALS):
        X = rng.standard_normal((N, p))
        y = X @ beta + np.sqrt((1 - xi) / xi) * rng.standard_normal(N)
        fits = (br.BatchMinNormRegressor(b).fit(X, y) for b in ("auto", *sizes))
        risks[trial] = [np.sum((fit.coef_ - beta) ** 2) for fit in fits]
    # The best b in hindsight, which is if anything too hard a rival.
    best = int(np.argmin(risks[:, 1:].mean(axis=0)))
    auto, fixed = risks[:, 0], risks[:, 1 + best]
    stderr = np.std(auto - fixed, ddof=1) / np.sqrt(TRIALS) / fixed.mean()
    found = float(auto.mean() / fixed.mean())
    print(f"gamma {gamma:<4} xi {xi:<5} best b {sizes[best]:<4} {found:.3f} +- {stderr:.3f}")
    return found


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    ratios = [ratio(*at, generator) for at in product((1.2, 2, 4), (0.5, 0.7, 0.9, 0.99))]
    report("auto over the best fixed b, worst cell", max(ratios), "at most 1.05")
