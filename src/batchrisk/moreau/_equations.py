"""`equations`."""

from typing import Any

from batchrisk.numerics.inputs.checks import require_flags


def equations(loss: Any, *, fit_intercept: bool = False, penalize_intercept: bool = False) -> str:
    """The system that `predict_ridge` solves, with this loss's prox written in, as LaTeX.

    Parameters
    ----------
    loss : str, SymPy expression or callable
        As for `envelope`. Its c and q stay symbols. A Python function's prox stays a minimiser.
    fit_intercept, penalize_intercept : bool
        As for `predict_ridge`.

    Returns
    -------
    str
        Sentences and displayed equations to paste into a paper. They need amsmath and amssymb.

    Raises
    ------
    ValueError
        If the loss is unknown or not convex.

    Examples
    --------
    >>> from batchrisk import moreau
    >>> "cases" in moreau.equations("huber")
    True
    """
    from batchrisk.moreau import _symbolic

    require_flags(fit_intercept=fit_intercept, penalize_intercept=penalize_intercept)
    if penalize_intercept and not fit_intercept:
        raise ValueError("penalize_intercept needs fit_intercept")
    return _symbolic.system_latex(loss, fit_intercept, penalize_intercept)
