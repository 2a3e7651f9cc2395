"""Finite sizes: the algebra is exact, and the forms' values are approximations."""

from batchrisk.derivations.batch.ingredients import woodbury
from batchrisk.derivations.catalogue import derives, is_a
from batchrisk.derivations.engine.steps import Script
from batchrisk.theory.batch import finite, model
from batchrisk.theory.batch.symbols import overlap, squared_norm

is_a(
    "an approximation, whose error is measured by simulation",
    finite.FEATURE_TERM,
    finite.MIXED_TERM,
    finite.NOISE_TERM,
    finite.RISK,
)
is_a("an approximation, fitted to errors that simulation measured", finite.ERROR_GUIDE)
is_a(
    "a consequence of a cited theorem: a nearly square Wishart matrix has no mean inverse",
    finite.INTERPOLATION,
)
is_a(
    "a consequence of a cited theorem: a normal matrix has full rank almost surely", finite.RECOVERY
)


@derives(finite.FROM_FORMS)
def _from_forms(w: Script) -> None:
    at = {overlap: woodbury(w, "overlap"), squared_norm: woodbury(w, "norm")}
    w.substitute(
        "The overlap and the norm give the risk.", model.SCALED_RISK.value, at, finite.FROM_FORMS
    )
