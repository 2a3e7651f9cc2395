"""BatchMinNormRegressor against scikit-learn's Ridge and RidgeCV: time, memory and risk."""

import tracemalloc

from _timing import median_seconds, report

# isort: split
import numpy as np
from sklearn.linear_model import Ridge, RidgeCV

import batchrisk as br

N, P, B, SNR = 3000, 6000, 4, 4


def main() -> None:
    rng = np.random.default_rng(0)
    X, beta = rng.standard_normal((N, P)), np.full(P, P**-0.5)
    y = X @ beta + rng.standard_normal(N) / np.sqrt(SNR)
    # A given penalty is the best one, which takes the true SNR to know.
    ours, theirs = (br.risk_report("ridge", gamma=P / N, snr=SNR, b=b).penalty for b in (B, 1))
    models = {
        "paper's": br.BatchMinNormRegressor(B),
        "labels": br.BatchMinNormRegressor(B, weights="labels", penalty=ours),
        "Ridge": Ridge(N * theirs),
        "auto": br.BatchMinNormRegressor(B, weights="labels", penalty="auto"),
        "RidgeCV": RidgeCV(N * np.geomspace(1e-3, 1e3, 13)),
    }
    fits = {name: lambda model=model: model.fit(X, y) for name, model in models.items()}
    times = median_seconds(3, **fits)
    copies = {}
    for name, fit in fits.items():
        tracemalloc.start()
        risk = np.sum((fit().coef_ - beta) ** 2)
        copies[name] = tracemalloc.get_traced_memory()[1] / X.nbytes
        tracemalloc.stop()
        print(f"{name:<8}{times[name]:7.3f} s   risk {risk:.3f}   {copies[name]:.2f} copies of X")
    report("the paper's weights, over Ridge", times["Ridge"] / times["paper's"], "at least 6")
    report("label weights, over Ridge", times["Ridge"] / times["labels"], "at least 12")
    report("penalty='auto', over RidgeCV", times["RidgeCV"] / times["auto"], "at least 5")
    report("the paper's weights, further copies of X", copies["paper's"], "at most 1")


if __name__ == "__main__":
    main()
