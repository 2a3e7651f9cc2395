"""BatchMinNormRegressor against scikit-learn's Ridge: time, memory and risk."""

import tracemalloc

from _timing import median_seconds, report

# isort: split
import numpy as np
from sklearn.linear_model import Ridge

import batchrisk as br

N, P, B, SNR = 3000, 6000, 4, 4


def main() -> None:
    rng = np.random.default_rng(0)
    X, beta = rng.standard_normal((N, P)), np.full(P, P**-0.5)
    y = X @ beta + rng.standard_normal(N) / np.sqrt(SNR)
    # Ridge gets its best penalty, which takes the true SNR to know.
    best = br.risk_report("ridge", gamma=P / N, snr=SNR).penalty
    models = {"bmn": br.BatchMinNormRegressor(B), "ridge": Ridge(N * best)}
    fits = {name: lambda model=model: model.fit(X, y) for name, model in models.items()}
    times = median_seconds(5, **fits)
    copies = {}
    for name, fit in fits.items():
        tracemalloc.start()
        risk = np.sum((fit().coef_ - beta) ** 2)
        copies[name] = tracemalloc.get_traced_memory()[1] / X.nbytes
        tracemalloc.stop()
        print(f"{name:<6}{times[name]:7.3f} s   risk {risk:.3f}   {copies[name]:.2f} copies of X")
    report("b = 4, speed-up over Ridge", times["ridge"] / times["bmn"], "at least 6")
    report("b = 4, further copies of X", copies["bmn"], "at most 1")


if __name__ == "__main__":
    main()
