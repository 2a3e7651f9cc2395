# Generated from theory/ by `make generate`. Do not edit.
# fmt: off
# mypy: no-warn-return-any
"""Moreau envelopes: generalisation bounds."""

import numpy as np

from batchrisk.numerics.formulas.compiled import Compiled, Floats, Mask, Value, exceeds


def moreau_envelope_bound(n: Floats, lam: Floats, train_loss: Floats, complexity: Floats, surrogate_error: Floats) -> Value:
    """Bound on the population envelope."""
    return train_loss + surrogate_error + lam * complexity**2 / n


def vapnik_eps(n: Floats, delta: Floats, tau: Floats, vc_dimension: Floats) -> Value:
    """Share by which a training loss can fall short of its mean."""
    return 8 * tau * np.sqrt((vc_dimension * (np.log(2 * n / vc_dimension) + 1) + np.log(12 / delta)) / n)


def _condition_1(n: Floats, delta: Floats, tau: Floats, vc_dimension: Floats) -> Mask:
    """n > vc_dimension."""
    return exceeds(n, vc_dimension)


def vc_eps(n: Floats, delta: Floats, tau: Floats, vc_dimension: Floats) -> Value:
    """The VC factor; the bounds are vacuous unless it is below 1."""
    return 8 * tau * np.sqrt((vc_dimension * (np.log(2 * n / vc_dimension) + 1) + np.log(48 / delta)) / n)


def moreau_vc_envelope_bound(n: Floats, lam: Floats, train_loss: Floats, complexity: Floats, eps: Floats) -> Value:
    """Bound on the population envelope, with a relative error."""
    return (train_loss + lam * complexity**2 / n) / (1 - eps)


def moreau_optimistic_bound(n: Floats, train_loss: Floats, complexity: Floats, eps: Floats) -> Value:
    """Optimistic rate, for the square and squared hinge losses."""
    return (np.sqrt(train_loss) + complexity / np.sqrt(n))**2 / (1 - eps)


def optimistic_best_lam(n: Floats, train_loss: Floats, complexity: Floats) -> Value:
    """Envelope parameter of the optimistic rate."""
    return np.sqrt(n * train_loss) / complexity


def _condition_2(n: Floats, train_loss: Floats, complexity: Floats) -> Mask:
    """complexity > 0."""
    return exceeds(complexity, 0)


def moreau_smooth_bound(n: Floats, train_loss: Floats, complexity: Floats, eps: Floats, smoothness: Floats) -> Value:
    """Bound for a smooth non-negative loss."""
    return (np.sqrt(train_loss) + complexity * np.sqrt(smoothness / (2 * n)))**2 / (1 - eps)


def smooth_best_lam(n: Floats, train_loss: Floats, complexity: Floats, smoothness: Floats) -> Value:
    """Envelope parameter of the smooth bound."""
    return np.sqrt(smoothness * n * train_loss / 2) / complexity


def _condition_3(n: Floats, train_loss: Floats, complexity: Floats, smoothness: Floats) -> Mask:
    """complexity > 0."""
    return exceeds(complexity, 0)


def moreau_interpolator_bound(n: Floats, complexity: Floats, eps: Floats, smoothness: Floats) -> Value:
    """The smooth bound at zero training loss."""
    return smoothness * complexity**2 / (2 * n * (1 - eps))


def moreau_lipschitz_bound(n: Floats, train_loss: Floats, complexity: Floats, eps: Floats, lipschitz: Floats) -> Value:
    """Bound for a Lipschitz non-negative loss."""
    return (train_loss + lipschitz * complexity / np.sqrt(n)) / (1 - eps)


def lipschitz_best_lam(n: Floats, complexity: Floats, lipschitz: Floats) -> Value:
    """Envelope parameter of the Lipschitz bound."""
    return lipschitz * np.sqrt(n) / (2 * complexity)


def _condition_4(n: Floats, complexity: Floats, lipschitz: Floats) -> Mask:
    """complexity > 0."""
    return exceeds(complexity, 0)


FORMULAS = (
    Compiled(
        name="moreau_envelope_bound",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, Theorem 1, read from its extracted text (reconstructed)",
        parameters=("n", "lam", "train_loss", "complexity", "surrogate_error"),
        function=moreau_envelope_bound,
    ),
    Compiled(
        name="vapnik_eps",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, Theorem 2, due to Vapnik (1982), read from its extracted text (reconstructed)",
        parameters=("n", "delta", "tau", "vc_dimension"),
        function=vapnik_eps,
        conditions=(("n > vc_dimension", _condition_1),),
    ),
    Compiled(
        name="vc_eps",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, Corollary 1, read from its extracted text (reconstructed)",
        parameters=("n", "delta", "tau", "vc_dimension"),
        function=vc_eps,
        conditions=(("n > vc_dimension", _condition_1),),
    ),
    Compiled(
        name="moreau_vc_envelope_bound",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, Corollary 1, whose last division by n is supplied from Theorem 1, read from its extracted text (reconstructed)",
        parameters=("n", "lam", "train_loss", "complexity", "eps"),
        function=moreau_vc_envelope_bound,
    ),
    Compiled(
        name="moreau_optimistic_bound",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1, extending Zhou et al. (2021) (reconstructed)",
        parameters=("n", "train_loss", "complexity", "eps"),
        function=moreau_optimistic_bound,
    ),
    Compiled(
        name="optimistic_best_lam",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1, extending Zhou et al. (2021) (reconstructed)",
        parameters=("n", "train_loss", "complexity"),
        function=optimistic_best_lam,
        conditions=(("complexity > 0", _condition_2),),
    ),
    Compiled(
        name="moreau_smooth_bound",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1, with its constants found here from Theorem 1 (reconstructed)",
        parameters=("n", "train_loss", "complexity", "eps", "smoothness"),
        function=moreau_smooth_bound,
    ),
    Compiled(
        name="smooth_best_lam",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1, with its constants found here from Theorem 1 (reconstructed)",
        parameters=("n", "train_loss", "complexity", "smoothness"),
        function=smooth_best_lam,
        conditions=(("complexity > 0", _condition_3),),
    ),
    Compiled(
        name="moreau_interpolator_bound",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1, extending Koehler et al. (2021) (reconstructed)",
        parameters=("n", "complexity", "eps", "smoothness"),
        function=moreau_interpolator_bound,
    ),
    Compiled(
        name="moreau_lipschitz_bound",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1, with its constants found here from Theorem 1 (reconstructed)",
        parameters=("n", "train_loss", "complexity", "eps", "lipschitz"),
        function=moreau_lipschitz_bound,
    ),
    Compiled(
        name="lipschitz_best_lam",
        status="published",
        source="Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082, announced in Section 1, with its constants found here from Theorem 1 (reconstructed)",
        parameters=("n", "complexity", "lipschitz"),
        function=lipschitz_best_lam,
        conditions=(("complexity > 0", _condition_4),),
    ),
)
