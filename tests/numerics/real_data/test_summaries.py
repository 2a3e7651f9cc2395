import math
import pickle
import sys
import tracemalloc
from fractions import Fraction

import dask
import dask.array as da
import distributed
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import batchrisk as br

_RNG = np.random.default_rng(0)
X, Y = _RNG.standard_normal((53, 70)) + 1, _RNG.standard_normal(53) + 2
MEANS = {"x_mean": X.mean(axis=0), "y_mean": Y.mean()}


def by_definition(X, y, b):
    batch = np.array([int(i / Fraction(str(min(b, len(y))))) for i in range(len(y))])
    rows = []
    for j in np.unique(batch):
        X_j, y_j = X[batch == j], y[batch == j]
        a = np.linalg.pinv(X_j @ X_j.T, 1e-12) @ y_j if len(y_j) > 1 else np.ones(1)
        rows.append(a @ np.column_stack([X_j, y_j]) / np.linalg.norm(a))
    return np.array(rows)[:, :-1], np.array(rows)[:, -1]


def assert_same(summaries, rows, labels):
    assert_allclose(summaries.X, rows, atol=1e-10)
    assert_allclose(summaries.y, labels, atol=1e-10)


@pytest.mark.parametrize("b", [1, 1.1, 2.5, 4, 20, math.inf])
@pytest.mark.parametrize("chunk", [1, 3, 7, 53])
def test_chunks_of_any_size_give_the_summaries_of_the_definition(b, chunk):
    stream = br.SummaryStream(b)
    for start in range(0, len(Y), chunk):
        rows, labels = X[start : start + chunk].copy(), Y[start : start + chunk].copy()
        stream.add(rows, labels).add(X[:0], Y[:0])
        rows[:], labels[:] = 0, 0  # As a sensor reuses its buffer.
        stream.summaries()
    assert_same(stream.summaries(), *by_definition(X, Y, b))
    assert_same(br.summarise(X, Y, b=b), *by_definition(X, Y, b))
    assert stream.summaries().n == len(Y)


@pytest.mark.parametrize("b", [1, 3])
def test_supplied_means_give_the_regressors_fit(b):
    summaries = br.SummaryStream(b, **MEANS).add(X[:10], Y[:10]).add(X[10:], Y[10:]).summaries()
    model = br.BatchMinNormRegressor(b, penalty=0.3, shrinkage=0.9).fit(X, Y)
    coefficients = summaries.solve(penalty=0.3, scale=0.9)
    assert_allclose(coefficients, model.coef_, atol=1e-12)
    assert summaries.intercept(coefficients) == pytest.approx(model.intercept_)


def test_a_tree_of_merges_is_iterated_bmn():
    leaves = [br.summarise(X[at : at + 12], Y[at : at + 12], b=2) for at in range(0, 48, 12)]
    leaves = pickle.loads(pickle.dumps(leaves))
    halves = br.merge_summaries(leaves[:2]), br.merge_summaries(*leaves[2:])
    assert_same(br.merge_summaries(*halves), *by_definition(X[:48], Y[:48], 2))
    root = br.merge_summaries(half.summarise(3) for half in halves)
    assert (len(root), root.n, root.nbytes) == (8, 48, 8 * 71 * 8)
    assert_allclose(root.solve(), br.estimate("bmn", X[:48], Y[:48], levels=(2, 3)), atol=1e-12)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_extreme_units(unit):
    found = br.summarise(unit * X, Y, b=4).solve()
    assert_allclose(unit * found, np.linalg.lstsq(*by_definition(X, Y, 4))[0], atol=1e-12)


def test_a_stream_keeps_only_summaries():
    rng, stream = np.random.default_rng(1), br.SummaryStream(10)
    tracemalloc.start()
    for _ in range(40):
        stream.add(rng.standard_normal((37, 1000)), rng.standard_normal(37))
    kept = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert kept < 1.2 * stream.summaries().nbytes


def test_a_refused_chunk_leaves_the_stream_as_it_was():
    stream = br.SummaryStream(4).add(X[:6], Y[:6])
    with pytest.raises(ValueError, match="69 columns, and earlier ones had 70"):
        stream.add(X[6:, 1:], Y[6:])
    with pytest.raises(ValueError, match="must be finite"):
        stream.add(X[6:], Y[6:] * np.nan)
    assert_same(stream.add(X[6:], Y[6:]).summaries(), *by_definition(X, Y, 4))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: br.summarise(X, Y, b=0.5), "b = 0.5"),
        (lambda: br.summarise(X, Y, b=[2, 3]), "one number"),
        (lambda: br.summarise(X, Y, b=2, y_mean=0), "together"),
        (lambda: br.summarise(X, Y, b=2, x_mean=[0], y_mean=0), "1 entries"),
        (lambda: br.summarise(X, Y, b=2).solve(penalty=-1), "penalty = -1"),
        (lambda: br.SummaryStream(2).summaries(), "no rows"),
        (lambda: br.merge_summaries([]), "one or more"),
        (lambda: br.merge_summaries(br.summarise(X[:, :p], Y, b=2) for p in (3, 4)), "4 features"),
        (
            lambda: br.merge_summaries(br.summarise(X, Y, b=2, **means) for means in ({}, MEANS)),
            "centred differently",
        ),
        (lambda: br.summarise(da.from_array(X)[da.from_array(Y) > 2], Y, b=2), "chunk_sizes"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    ("b", "chunks"), [(4, (12, 70)), (4, (7, 30)), (2.5, (9, 70)), (20, (6, 70)), (math.inf, 30)]
)
def test_a_cluster_gives_the_in_memory_fit(client, b, chunks):
    rows, labels = da.from_array(X, chunks), da.from_array(Y, 11)
    summaries = br.summarise(rows, labels, b=b, client=client, **MEANS)
    assert_same(summaries, *by_definition(X - X.mean(axis=0), Y - Y.mean(), b))
    assert_allclose(summaries.solve(), br.BatchMinNormRegressor(b).fit(X, Y).coef_, atol=1e-10)


# Older Dask warns if the other tests' cluster is still up.
@pytest.mark.filterwarnings("ignore:Running on a single-machine scheduler")
def test_a_dask_array_needs_no_cluster(monkeypatch):
    monkeypatch.delitem(sys.modules, "distributed", raising=False)
    with dask.config.set(scheduler="threads"):
        summaries = br.summarise(da.from_array(X, ((5, 0, 1, 47), 70)), Y, b=2.5)
    assert_same(summaries, *by_definition(X, Y, 2.5))


def test_a_bad_entry_on_a_worker_is_located(client):
    rows = X.copy()
    rows[26, 3] = np.inf
    with pytest.raises(ValueError, match=r"from row 24, X\[2, 3\] is inf"):
        br.summarise(da.from_array(rows, (12, 70)), Y, b=4, client=client)


@pytest.mark.slow
def test_a_lost_worker_does_not_leave_its_pinned_tasks_waiting(monkeypatch):
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 60}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster,
        distributed.Client(cluster, set_as_default=False) as own,
    ):
        located, lost = own.who_has, []

        def locate_then_lose_one(futures):
            holders = located(futures)
            if not lost:
                lost.extend(next(iter(holders.values())))
                own.retire_workers(lost, close_workers=True)
            return holders

        monkeypatch.setattr(own, "who_has", locate_then_lose_one)
        summaries = br.summarise(da.from_array(X, (7, 70)) + 0.0, Y, b=4, client=own)
    assert lost
    assert_same(summaries, *by_definition(X, Y, 4))


def test_only_summaries_leave_the_workers(client):
    rows = da.random.default_rng(0).standard_normal((1600, 1000), chunks=(200, 1000))
    rows = client.persist(rows)
    labels = client.compute(rows[:, 0]).result()

    def sent():
        return sum(
            client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total).values()
        )

    before = sent()
    summaries = br.summarise(rows, labels, b=10, client=client)
    # The summaries themselves, with room for the labels but not for one chunk of rows.
    assert summaries.nbytes <= sent() - before < 1.1 * summaries.nbytes
    assert summaries.nbytes == 160 * 1001 * 8


def test_frames_with_their_columns_in_another_order_are_refused():
    frame, labels = pd.DataFrame(np.eye(4), columns=list("abcd")), np.arange(4)
    turned = frame.iloc[:, ::-1]
    stream = br.SummaryStream(b=2).add(frame, labels)
    with pytest.raises(ValueError, match="column 0 of this chunk is 'd', where it was 'a'"):
        stream.add(turned, labels)
    assert stream.add(frame.to_numpy(), labels).summaries().n == 8
    with pytest.raises(ValueError, match="column 0 of part 1 is 'd'"):
        br.merge_summaries(stream.summaries(), br.summarise(turned, labels, b=2))
