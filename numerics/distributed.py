"""Dask arrays, summarised where their chunks are."""

from fractions import Fraction
from typing import Any

import numpy as np

from batchrisk.numerics.centring import Centre, centred
from batchrisk.numerics.data import checked_data, recorded_precision, require_shapes
from batchrisk.numerics.estimators.batches import batch_starts
from batchrisk.numerics.montecarlo.backends import one_blas_thread
from batchrisk.numerics.streaming import Rows, stacked, summarise_span


def is_dask(array: object) -> bool:
    return hasattr(type(array), "__dask_graph__")


def summarise_on_workers(
    X: Any, y: Any, size: Fraction, centre: Centre | None, client: Any
) -> tuple[Rows, int, float]:
    """The summaries, the number of rows behind them, and the precision of X."""
    # Given a Dask array, Dask is installed.
    import dask
    import dask.array

    library: Any = dask
    X, y = library.array.asarray(X), library.array.asarray(y)
    if np.isnan([*X.shape, *y.shape]).any():
        raise ValueError(
            "batches go by row number, so the chunks' lengths must be known: "
            "call compute_chunk_sizes() on the arrays, or to_dask_array(lengths=True) on a frame"
        )
    require_shapes(X.shape, y.shape)
    cuts = _cuts(X.chunks[0], size)
    lengths = tuple(np.diff(cuts).tolist())
    pieces = zip(
        X.rechunk((lengths, -1), method="tasks").to_delayed().ravel(),
        y.rechunk((lengths,), method="tasks").to_delayed(),
        cuts[:-1],
        strict=True,
    )
    # One shared key, so that the means travel once to each worker.
    means = library.delayed(centre, traverse=False)
    tasks = [library.delayed(_summarise_piece)(*piece, size, means) for piece in pieces]
    rows = stacked(list(library.compute(*tasks, scheduler=client)))
    return rows, int(X.shape[0]), recorded_precision(np.empty(0, X.dtype))


def _cuts(chunks: tuple[int, ...], size: Fraction) -> list[int]:
    """Batch edges on both sides of each chunk boundary, so that only a split batch has to move."""
    n, reach = sum(chunks), int(size)
    cuts = {0, n}
    for boundary in np.cumsum(chunks)[:-1].tolist():
        cuts.update(batch_starts(max(0, boundary - reach), boundary, size)[-1:].tolist())
        cuts.update(batch_starts(boundary, min(n, boundary + reach), size)[:1].tolist())
    return sorted(cuts)


def _summarise_piece(X: Any, y: Any, first: int, size: Fraction, centre: Centre | None) -> Rows:
    try:
        data = checked_data(X, y)
    except ValueError as error:
        raise ValueError(f"counting from row {first}, {error}") from None
    with one_blas_thread():
        return summarise_span(centred(data, centre), first, size)
