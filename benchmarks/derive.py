"""A cold `batchrisk derive`, which checks every step, against importing SymPy."""

import subprocess
import sys

from _timing import median_seconds, report

if __name__ == "__main__":
    command = [sys.executable, "-m", "batchrisk", "derive", "bmn_risk"]
    times = median_seconds(
        5,
        ours=lambda: subprocess.run(command, check=True, capture_output=True),
        sympy=lambda: subprocess.run([sys.executable, "-c", "import sympy"], check=True),
    )
    report("derive bmn_risk, over importing SymPy", times["ours"] / times["sympy"], "at most 5")
