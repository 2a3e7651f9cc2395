"""The finite-size formula's error against the reduced sampler, wherever `risk` accepts a size.

Sizes are drawn at random, and most are then pushed to the edge of what is accepted.
"""

from collections.abc import Iterator

import numpy as np

import batchrisk as br

ESTIMATORS = ("bmn", "sbmn", "tuned-bmn")
RNG = np.random.default_rng(1)


def is_approximate(n: int, p: int, b: float) -> bool:
    try:
        return bool(br.risk_report("bmn", n=n, p=p, xi=0.5, b=b).status == "approximate")
    except ValueError:
        return False


def log_uniform(low: float, high: float) -> float:
    return float(np.exp(RNG.uniform(np.log(low), np.log(high))))


def at_the_edge(count: int) -> Iterator[tuple[int, int, float]]:
    """The least p that is accepted for a random n and b."""
    for _ in range(count):
        n = round(log_uniform(6, 3000))
        b = RNG.choice([1.2, 1.5, 2, 3]) if RNG.random() < 0.4 else round(log_uniform(2, 0.95 * n))
        p = int(max(n / b, b))
        while not is_approximate(n, p, b):
            p += 1
        yield n, p, b


def many_large_batches(count: int) -> Iterator[tuple[int, int, float]]:
    """The largest n that is accepted for a random p and b."""
    for _ in range(count):
        p = round(log_uniform(40, 3000))
        b = round(p * log_uniform(0.08, 0.7))
        n, step = b, max(1, b // 3)
        while is_approximate(n + step, p, b):
            n += step
        if n > b:
            yield n, p, b


def typical(n: int) -> Iterator[tuple[int, int, float]]:
    for gamma in (1.1, 1.5, 4):
        for b in (2, 5, n // 10 + 1, n // 3, 0.6 * n):
            if is_approximate(n, round(gamma * n), b):
                yield n, round(gamma * n), b


def worst_errors(label: str, sizes: list[tuple[int, int, float]], levels: list[float]) -> None:
    cells = []
    for estimator in ESTIMATORS:
        errors = []
        for n, p, b in sizes:
            trials = int(np.clip(1.0e6 * b / n, 4000, 100_000))
            xi = RNG.choice(levels, 2, replace=False)
            run = br.simulate(
                estimator,
                n=n,
                p=p,
                b=b,
                xi=xi,
                trials=trials,
                method="reduced",
                jobs=-1,
                progress=False,
            )
            errors += [
                (abs(t / m - 1), s / m, (n, p, float(b), float(x)))
                for t, m, s, x in zip(run.theory, run.mean, run.stderr, xi, strict=True)
            ]
        error, stderr, where = max(errors)
        cells.append(
            f"{estimator} {error:.2%} (standard error {stderr:.2%}) at (n, p, b, xi) = {where}"
        )
    print(f"{label}, {2 * len(sizes)} points each:", *cells, sep="\n  ", flush=True)


if __name__ == "__main__":
    for rows in (50, 200, 800):
        worst_errors(f"n = {rows}", list(typical(rows)), [0.3, 0.6, 0.8, 0.95])
    every_level = [0.01, 0.3, 0.6, 0.9, 0.99, 0.999, 1]
    worst_errors("least p accepted", list(at_the_edge(100)), every_level)
    worst_errors("largest n accepted", list(many_large_batches(50)), every_level)
