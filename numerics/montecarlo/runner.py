"""Trials split into blocks, run on a back end, and put together again."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.montecarlo import reduced
from batchrisk.numerics.montecarlo.backends import Backend
from batchrisk.numerics.montecarlo.direct import direct_block
from batchrisk.numerics.montecarlo.experiment import Design, Experiment
from batchrisk.numerics.montecarlo.memory import available_memory

METHODS = ("direct", "reduced")

# A block is about half a second of work: rare enough to send, frequent enough to watch.
_ENTRIES_PER_BLOCK = 25_000_000
_OVERHEAD_IN_ENTRIES = 20_000
# With this many, drawing X is a negligible share of the work, and results still come in turn.
_MOST_SHARING = 24
# Beside X: its summaries, a Gram matrix, and room for the SVD's factors.
_COPIES_OF_X = 3
_BYTES_PER_BATCH = 48
_BYTES_PER_SAMPLE = 64


@dataclass(frozen=True)
class Sampling:
    """How trials are drawn. `advance` is told of each finished (experiment, trial) pair."""

    seed: int = 0
    method: str = "direct"
    backend: Backend = field(default_factory=Backend)
    advance: Callable[[int], None] = lambda _: None


def sample(experiments: Sequence[Experiment], trials: range, how: Sampling) -> Floats:
    """Risk, bias and excess noise, indexed by experiment, quantity and trial."""
    finished = dict(sample_each(experiments, trials, how))
    return np.array([finished[index] for index in range(len(experiments))]).reshape(
        -1, 3, len(trials)
    )


def sample_each(
    experiments: Sequence[Experiment], trials: range, how: Sampling
) -> Iterator[tuple[int, Floats]]:
    """Each experiment's position and samples, as it finishes."""
    require_feasible(experiments, len(trials), how)
    plan = [
        (group, blocks(trials, _block_length(experiments[group[0]].design, len(group), how)))
        for group in _groups(experiments, how.method)
    ]
    sampler = direct_block if how.method == "direct" else reduced.reduced_block
    results = how.backend.run(
        [
            partial(sampler, [experiments[index] for index in group], how.seed, block)
            for group, group_blocks in plan
            for block in group_blocks
        ]
    )
    for group, group_blocks in plan:
        parts = []
        for block in group_blocks:
            parts.append(next(results))
            how.advance(len(group) * len(block))
        for index, (risk, bias) in zip(group, np.concatenate(parts, axis=2), strict=True):
            yield index, np.stack([risk, bias, risk - bias])
    next(results, None)  # Lets the back end finish.


def blocks(trials: range, length: int) -> list[range]:
    return [trials[start : start + length] for start in range(0, len(trials), length)]


def require_feasible(experiments: Sequence[Experiment], trials: int, how: Sampling) -> None:
    """Refuse at once what the method cannot sample, or what would not fit in memory."""
    available = available_memory(how.backend.jobs)
    results = _BYTES_PER_SAMPLE * trials * len(experiments)
    if results > available:
        raise ValueError(f"trials = {trials} {_too_much(results, available)}")
    for experiment in experiments:
        n, p = experiment.design.n, experiment.design.p
        if how.method == "reduced":
            b, _ = reduced.require_reducible(experiment)
            needed = _BYTES_PER_BATCH * int(n / b if b > 1 or experiment.parts else 0)
            remedy = "lower n or raise b"
        else:
            needed, remedy = 8 * n * p * _COPIES_OF_X, "lower the size, or try method='reduced'"
        needed *= how.backend.jobs
        # A cluster's memory is not this machine's.
        if how.backend.client is None and needed > available:
            size = f"n = {n}, p = {p} with jobs = {how.backend.jobs}"
            raise ValueError(f"{size} {_too_much(needed, available)}; {remedy}")


def _too_much(needed: int, available: int) -> str:
    return f"needs about {needed / 1e9:.3g} GB of memory, and {available / 1e9:.3g} GB is available"


def _groups(experiments: Sequence[Experiment], method: str) -> list[list[int]]:
    """Positions of the experiments that can share each drawn X."""
    if method == "reduced":
        return [[index] for index in range(len(experiments))]
    by_design: dict[Design, list[int]] = defaultdict(list)
    for index, experiment in enumerate(experiments):
        by_design[experiment.design].append(index)
    return [
        sharing[start : start + _MOST_SHARING]
        for sharing in by_design.values()
        for start in range(0, len(sharing), _MOST_SHARING)
    ]


def _block_length(design: Design, sharing: int, how: Sampling) -> int:
    if how.method == "reduced":
        return reduced.BLOCK
    work = (design.n * design.p + _OVERHEAD_IN_ENTRIES) * (1 + sharing) // 2
    return max(1, _ENTRIES_PER_BLOCK // work)
