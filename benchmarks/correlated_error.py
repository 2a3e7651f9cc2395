"""How far `prediction_risk` is from simulation, as b grows beside the effective rank."""

import warnings

import _timing  # noqa: F401

# isort: split
import numpy as np

import batchrisk as br

N, P, SNR, TRIALS, SIZES = 600, 1200, 4, 100, (1, 2, 4, 10)

_INDEX = np.arange(1.0, P + 1)
_EVEN, _FIRST = np.ones(P), np.where(_INDEX == 1, 1.0, 0.0)
PROBLEMS = {
    "two levels": (np.where(_INDEX <= P / 2, 4.0, 1.0), _EVEN),
    "i^-0.5": (_INDEX**-0.5, _EVEN),
    "1/i": (1 / _INDEX, _EVEN),
    "spike of 50": (1 + 49 * _FIRST, _EVEN),
    "signal on 15": (1 + 14 * _FIRST, _FIRST),
}

if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*too large for this spectrum")
    print("spectrum      b   b max(s)/sum(s)   formula over simulation - 1")
    for name, (spectrum, signal) in PROBLEMS.items():
        options = {"spectrum": spectrum, "signal": signal, "trials": TRIALS, "progress": False}
        run = br.simulate("bmn", n=N, snr=SNR, b=SIZES, **options)
        for b, theory, mean, stderr in zip(SIZES, run.theory, run.mean, run.stderr, strict=True):
            crowding, error = b * spectrum.max() / spectrum.sum(), theory / mean - 1
            spread = theory * stderr / mean**2
            print(f"{name:<12}{b:>3}{crowding:>18.3f}{error:>+15.1%} +- {spread:.1%}")
