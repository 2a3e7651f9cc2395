"""Start-up of `batchrisk optimal-b`, and the optimiser against SciPy's scalar one."""

import subprocess
import sys
from pathlib import Path

from _timing import median_seconds, report

# isort: split
import numpy as np
from scipy.optimize import minimize_scalar

import batchrisk as br
from batchrisk.numerics.formulas.generated.exact import bmn_risk


def start_up() -> None:
    command = [
        str(Path(sys.executable).with_name("batchrisk")),
        "optimal-b",
        "--gamma=1.5",
        "--snr=4",
    ]
    times = median_seconds(
        15,
        ours=lambda: subprocess.run(command, check=True, capture_output=True),
        sympy=lambda: subprocess.run([sys.executable, "-c", "import sympy"], check=True),
    )
    report("optimal-b, over importing SymPy", times["ours"] / times["sympy"], "at most 0.75")


def many_pairs(pairs: int = 1_000_000, sample: int = 1000) -> None:
    rng = np.random.default_rng(0)
    gamma, snr = rng.uniform(1.01, 5, pairs), 10 ** rng.uniform(-1, 2, pairs)

    def one_by_one() -> None:
        # The generated function on plain floats, so that SciPy pays for no checking of arguments.
        for g, s in zip(gamma[:sample].tolist(), snr[:sample].tolist(), strict=True):
            minimize_scalar(
                lambda b, g=g, s=s: bmn_risk(g, b, s / (1 + s), 1 / (1 + s)), bounds=(1, 1000)
            )

    times = median_seconds(
        5, ours=lambda: br.optimal_batch_size(gamma=gamma, snr=snr), scipy=one_by_one
    )
    speed_up = (times["scipy"] / sample) / (times["ours"] / pairs)
    report("a million pairs, speed-up a pair over minimize_scalar", speed_up, "at least 200")


if __name__ == "__main__":
    start_up()
    many_pairs()
