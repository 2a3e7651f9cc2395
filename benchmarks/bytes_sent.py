"""Risk against bytes sent: summaries, server averaging, and sending every row."""

import _timing  # noqa: F401

# isort: split
import numpy as np

import batchrisk as br

N, P, SNR, WORKERS, TRIALS = 800, 1200, 4, 8, 40


def one_trial(rng: np.random.Generator) -> dict[str, tuple[int, float]]:
    """Each scheme's payload in bytes, and its risk."""
    X, beta = rng.standard_normal((N, P)), np.full(P, P**-0.5)
    y = X @ beta + rng.standard_normal(N) / np.sqrt(SNR)
    shards = list(zip(np.split(X, WORKERS), np.split(y, WORKERS), strict=True))
    rows = X.nbytes + y.nbytes
    own = np.array([br.estimate("min-norm", *shard) for shard in shards])
    schemes = {
        "every row, min-norm": (rows, br.estimate("min-norm", X, y)),
        "every row, best ridge": (rows, br.estimate("ridge", X, y, snr=SNR)),
        "server averaging": (own.nbytes, own.mean(axis=0)),
    }
    for b in (4, 20, N // WORKERS):
        sent = br.merge_summaries(br.summarise(*shard, b=b) for shard in shards)
        schemes[f"summaries, b = {b}"] = sent.nbytes, sent.solve()
    return {name: (size, np.sum((fit - beta) ** 2)) for name, (size, fit) in schemes.items()}


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    trials = [one_trial(generator) for _ in range(TRIALS)]
    print(f"n = {N}, p = {P}, SNR {SNR}, {WORKERS} workers, {TRIALS} trials")
    for name, (size, _) in trials[0].items():
        risks = np.array([trial[name][1] for trial in trials])
        stderr = risks.std(ddof=1) / np.sqrt(TRIALS)
        print(f"{name:<24}{size:>10,} bytes   risk {risks.mean():.3f} +- {stderr:.3f}")
