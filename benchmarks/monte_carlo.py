"""Time for one trial of BMN at n = 1000, p = 2000, b = 2, and how the reduced sampler scales."""

import importlib.util
import subprocess
import sys

from _timing import median_seconds, report

# isort: split
import numpy as np

import batchrisk as br

N, P, B, SNR = 1000, 2000, 2, 4
RNG = np.random.default_rng(0)


def naive_script() -> float:
    """What a researcher writes first: pinv for each batch, and pinv again."""
    X = RNG.standard_normal((N, P))
    y = X[:, 0] + RNG.standard_normal(N) / np.sqrt(SNR)
    rows, labels = [], []
    for start in range(0, N, B):
        X_j, y_j = X[start : start + B], y[start : start + B]
        inverse = np.linalg.pinv(X_j)
        rows.append(inverse @ y_j)
        labels.append(rows[-1] @ rows[-1])
    error = np.linalg.pinv(np.array(rows)) @ labels - np.eye(1, P)[0]
    return float(error @ error)


def floor() -> None:
    """Drawing X with the generator that we use, and one Gram product of the summaries' size."""
    X = np.random.Generator(np.random.SFC64(0)).standard_normal((N, P))
    X[: N // B] @ X[: N // B].T


def simulate(trials: int, n: int = N, p: int = P, b: int = B, **options: object) -> None:
    br.simulate("bmn", n=n, p=p, snr=SNR, b=b, trials=trials, progress=False, **options)


def per_trial() -> None:
    times = median_seconds(
        7,
        script=naive_script,
        floor=lambda: [floor() for _ in range(20)],
        direct=lambda: simulate(20),
        reduced=lambda: simulate(4000, method="reduced"),
    )
    report(
        "direct, speed-up over a naive script",
        times["script"] * 20 / times["direct"],
        "at least 8",
    )
    report("direct, over the floor", times["direct"] / times["floor"], "at most 1.3")
    report(
        "reduced, speed-up over a naive script",
        times["script"] * 4000 / times["reduced"],
        "at least 2500",
    )
    times = median_seconds(3, one=lambda: simulate(300), two=lambda: simulate(300, jobs=2))
    report("two jobs, speed-up over one (300 trials)", times["one"] / times["two"], "at least 1.7")


def scaling() -> None:
    times = median_seconds(
        5,
        base=lambda: simulate(1000, 2000, 10**5, method="reduced"),
        rows=lambda: simulate(1000, 20_000, 10**5, method="reduced"),
        features=lambda: simulate(1000, 2000, 10**8, method="reduced"),
    )
    report("reduced, time for 10 times the batches", times["rows"] / times["base"], "about 10")
    report(
        "reduced, time for 1000 times the features", times["features"] / times["base"], "about 1"
    )
    script = (
        "import batchrisk as br; "
        "br.simulate('bmn', n=10**6, p=2 * 10**6, snr=4, b=100, trials=100, method='reduced'); "
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    kilobytes = int(subprocess.check_output([sys.executable, "-c", script]))
    report("reduced at n = 1e6, p = 2e6, b = 100: peak MB (Linux)", kilobytes / 1000, "under 300")


def against_srlr() -> None:
    if importlib.util.find_spec("SRLR") is None:
        print("SRLR is not installed, so it is not timed: pip install srlr seaborn scienceplots")
        return
    import SRLR

    peer = SRLR.RidgelessLinearRegressor()
    times = median_seconds(
        5,
        peer=lambda: [SRLR.simulate(peer, 200, 400, 2, 1, seed) for seed in range(50)],
        ours=lambda: br.simulate("min-norm", n=200, p=400, snr=SNR, trials=50, progress=False),
    )
    report("direct min-norm, speed-up over SRLR", times["peer"] / times["ours"], "at least 5")


if __name__ == "__main__":
    per_trial()
    scaling()
    against_srlr()
