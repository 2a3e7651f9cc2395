# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Ensembles of ridge fits: known results that come out of the calculus."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def bagged_ridge_risk(gamma: Floats, xi: Floats, penalty: Floats, row_share: Floats, members: Floats, one_minus_xi: Floats) -> Value:
    """Risk of the mean of M ridge fits, each on a random share s of the rows."""
    shortfall = 1 - gamma / row_share
    linear = penalty - shortfall
    root_gap = np.sqrt(linear**2 + 4 * penalty)
    kappa = (np.abs(linear) + linear) / 2 + 2 * penalty / (np.abs(linear) + root_gap)
    bias = (kappa / (1 + kappa))**2
    nu = one_minus_xi / xi
    own_uncoupled = 1 - gamma / row_share
    own = gamma / (row_share * (kappa * (2 + kappa) + own_uncoupled))
    shared_uncoupled = 1 - gamma
    shared = gamma / (kappa * (2 + kappa) + shared_uncoupled)
    return bias + (nu + bias) * (own / members + (1 - 1 / members) * shared)


def _condition_1(gamma: Floats, xi: Floats, penalty: Floats, row_share: Floats, members: Floats, one_minus_xi: Floats) -> Mask:
    """penalty > 0."""
    return exceeds(penalty, 0)


def split_ridge_risk(gamma: Floats, workers: Floats, xi: Floats, penalty: Floats, one_minus_xi: Floats) -> Value:
    """Risk of the mean of ridge fits on disjoint parts of the rows."""
    shortfall = 1 - gamma * workers
    linear = penalty - shortfall
    root_gap = np.sqrt(linear**2 + 4 * penalty)
    kappa = (np.abs(linear) + linear) / 2 + 2 * penalty / (np.abs(linear) + root_gap)
    bias = (kappa / (1 + kappa))**2
    nu = one_minus_xi / xi
    own_uncoupled = 1 - gamma * workers
    own = gamma * workers / (kappa * (2 + kappa) + own_uncoupled)
    return bias + (nu + bias) * own / workers


def _condition_2(gamma: Floats, workers: Floats, xi: Floats, penalty: Floats, one_minus_xi: Floats) -> Mask:
    """penalty > 0."""
    return exceeds(penalty, 0)


def infinite_bag_risk(gamma: Floats, xi: Floats, effective_penalty: Floats, one_minus_xi: Floats) -> Value:
    """Risk of an infinite bag, from its members' effective penalty."""
    bias = (effective_penalty / (1 + effective_penalty))**2
    nu = one_minus_xi / xi
    shared_uncoupled = 1 - gamma
    shared = gamma / (effective_penalty * (2 + effective_penalty) + shared_uncoupled)
    return bias + (nu + bias) * shared


def _condition_3(gamma: Floats, xi: Floats, effective_penalty: Floats, one_minus_xi: Floats) -> Mask:
    """effective_penalty*(2 + effective_penalty) > gamma - 1."""
    return exceeds(effective_penalty * (2 + effective_penalty), gamma - 1)


def bag_best_row_share(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Best share of the rows for an infinite bag of min-norm fits."""
    nu = one_minus_xi / xi
    shortfall = 1 - gamma
    linear = gamma * nu - shortfall
    root_gap = np.sqrt(linear**2 + 4 * gamma * nu)
    kappa = (np.abs(linear) + linear) / 2 + 2 * gamma * nu / (np.abs(linear) + root_gap)
    return gamma / (1 + kappa)


def _condition_4(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """xi < 1."""
    return exceeds(one_minus_xi, 0)


def bag_best_feature_share(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Best share of the features for an infinite bag of least-squares fits."""
    nu = one_minus_xi / xi
    shortfall = 1 - gamma
    linear = gamma * nu - shortfall
    root_gap = np.sqrt(linear**2 + 4 * gamma * nu)
    kappa = (np.abs(linear) + linear) / 2 + 2 * gamma * nu / (np.abs(linear) + root_gap)
    return 1 / (1 + kappa)


def best_bag_risk(gamma: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of an infinite bag at its best share of rows or features, which is tuned ridge's."""
    nu = one_minus_xi / xi
    shortfall = 1 - gamma
    linear = gamma * nu - shortfall
    root_gap = np.sqrt(linear**2 + 4 * gamma * nu)
    kappa = (np.abs(linear) + linear) / 2 + 2 * gamma * nu / (np.abs(linear) + root_gap)
    return kappa / (1 + kappa)


def distributed_ridge_risk(gamma: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Value:
    """Risk of the best-scaled mean of workers that each run tuned ridge, of risk R."""
    nu = one_minus_xi / xi
    shortfall = 1 - gamma * workers
    linear = gamma * workers * nu - shortfall
    root_gap = np.sqrt(linear**2 + 4 * gamma * workers * nu)
    kappa = (np.abs(linear) + linear) / 2 + 2 * gamma * workers * nu / (np.abs(linear) + root_gap)
    return kappa / (kappa + workers)


def _condition_5(gamma: Floats, workers: Floats, xi: Floats, one_minus_xi: Floats) -> Mask:
    """xi < 1."""
    return exceeds(one_minus_xi, 0)


FORMULAS = (
    Compiled(
        name="bagged_ridge_risk",
        status="classical",
        source="Patil, Du and Kuchibhotla, arXiv:2210.11445",
        parameters=("gamma", "xi", "penalty", "row_share", "members"),
        function=bagged_ridge_risk,
        conditions=(("penalty > 0", _condition_1),),
    ),
    Compiled(
        name="split_ridge_risk",
        status="classical",
        source="Patil, Du and Kuchibhotla, arXiv:2210.11445",
        parameters=("gamma", "workers", "xi", "penalty"),
        function=split_ridge_risk,
        conditions=(("penalty > 0", _condition_2),),
    ),
    Compiled(
        name="infinite_bag_risk",
        status="classical",
        source="Patil, Du and Kuchibhotla, arXiv:2210.11445",
        parameters=("gamma", "xi", "effective_penalty"),
        function=infinite_bag_risk,
        conditions=(("effective_penalty*(2 + effective_penalty) > gamma - 1", _condition_3),),
    ),
    Compiled(
        name="bag_best_row_share",
        status="classical",
        source="Du, Patil and Kuchibhotla, arXiv:2304.13016",
        parameters=("gamma", "xi"),
        function=bag_best_row_share,
        conditions=(("xi < 1", _condition_4),),
    ),
    Compiled(
        name="bag_best_feature_share",
        status="classical",
        source="LeJeune, Javadi and Baraniuk, arXiv:1910.04743",
        parameters=("gamma", "xi"),
        function=bag_best_feature_share,
        conditions=(("xi < 1", _condition_4),),
    ),
    Compiled(
        name="best_bag_risk",
        status="classical",
        source="Du, Patil and Kuchibhotla, arXiv:2304.13016; LeJeune, Javadi and Baraniuk, arXiv:1910.04743",
        parameters=("gamma", "xi"),
        function=best_bag_risk,
        conditions=(("xi < 1", _condition_4),),
    ),
    Compiled(
        name="distributed_ridge_risk",
        status="classical",
        source="Dobriban and Sheng, arXiv:1903.09321",
        parameters=("gamma", "workers", "xi"),
        function=distributed_ridge_risk,
        conditions=(("xi < 1", _condition_5),),
    ),
)
