"""The estimator that a user chose, with its options checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from batchrisk.numerics.estimators.stages import BEST, Estimator, NoFormula, parameters
from batchrisk.numerics.estimators.table import ESTIMATORS, Form, Named, names_where
from batchrisk.numerics.formulas.compiled import Floats
from batchrisk.numerics.formulas.points import Points
from batchrisk.numerics.inputs.checks import checked, require_callable
from batchrisk.numerics.inputs.names import match_name
from batchrisk.numerics.search.limit import Objective


@dataclass(frozen=True)
class Choice:
    """An entry of the table, the form that the options pick, and their values.

    With a user's own `function`, that is fitted in place of the tree.
    """

    entry: Named
    form: Form
    values: Points
    levels: tuple[float, ...] = ()
    function: Callable[..., object] | None = None

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def tree(self) -> Estimator:
        return self.form.tree


def entry_for(estimator: object) -> Named:
    return ESTIMATORS[match_name("estimator", estimator, ESTIMATORS)]


def choose_or_wrap(estimator: object, **options: object) -> Choice:
    """`choose`, where the estimator may also be a user's `function(X, y, b, xi)`."""
    if not callable(estimator):
        return choose(estimator, **options)
    if unused := [name for name, value in options.items() if name != "b" and value is not None]:
        raise ValueError(f"your own estimator does not use {' or '.join(unused)}; it takes b")
    require_callable("fit", estimator, "X", "y", "b", "xi")
    entry = Named(f"{getattr(estimator, '__name__', 'your estimator')}()", ())
    with_b = choose("bmn", b=options.get("b"))
    return Choice(entry, Form(with_b.tree), with_b.values, function=estimator)


def choose(estimator: object, **options: object) -> Choice:
    """Options that are None were not given."""
    entry = entry_for(estimator)
    given = {option: value for option, value in options.items() if value is not None}
    if "b" in given and "b" not in entry.options and np.all(_checked("b", given["b"]) == 1):
        del given["b"]  # The default, spelled out.
    if unused := [option for option in given if option not in entry.options]:
        takes = " and ".join(entry.options) or "no options"
        raise ValueError(f"{entry.name} does not use {' or '.join(unused)}; it takes {takes}")
    if entry.needs and not given:
        raise ValueError(f"{entry.name} needs {entry.needs}")

    levels = _levels(given)
    if levels:
        given = {"b": np.prod(levels)}
    form = _form_for(entry, given)
    values = {name: _checked(name, given[name]) for name in parameters(form.tree) if name in given}
    if all("b" in parameters(other.tree) for other in entry.forms) or "b" not in entry.options:
        values = {"b": np.asarray(1.0)} | values
    return Choice(entry, form, values, levels)


def bound_formula(entry: Named, bound: object) -> str:
    side = match_name("bound", bound, ("upper", "lower"))
    if side not in entry.bounds:
        bounded = names_where(lambda other: other.bounds)
        raise NoFormula(f"the paper has bounds for {bounded} only, not for {entry.name}")
    return entry.bounds[side]


def objective_for(entry: Named, bound: object) -> Objective:
    """What the search for the best b minimises in the limit."""
    if bound is not None and bound_formula(entry, bound) != entry.bounds["upper"]:
        raise ValueError("only bound='upper' can be minimised: a lower bound guarantees nothing")
    objective = entry.best_b if bound is None else entry.best_b_by_bound
    if objective is None:
        raise NoFormula(f"no formula gives the best b of {entry.name}")
    return objective


def _checked(name: str, value: object) -> Floats:
    return checked(name, value, infinite=name == "b")


def _levels(given: Mapping[str, object]) -> tuple[float, ...]:
    if "levels" not in given:
        return ()
    if "b" in given:
        raise ValueError("give b or levels, not both")
    sizes = checked("levels", given["levels"], like="b", infinite=True)
    if sizes.ndim != 1 or not sizes.size:
        raise ValueError(f"levels must list one batch size for each level, not {given['levels']!r}")
    return tuple(sizes.tolist())


def _form_for(entry: Named, given: Mapping[str, object]) -> Form:
    """An option given as "best" counts as left out, and b may be left out for its default."""
    if not any({*given} <= {*parameters(form.tree)} for form in entry.forms):
        raise ValueError(f"give {' or '.join(given)}, not both")
    fixed = {name for name, value in given.items() if not _is_best(value)}
    by_options = {frozenset(parameters(form.tree)): form for form in entry.forms}
    for options in (fixed, fixed | {"b"}):
        if frozenset(options) in by_options:
            return by_options[frozenset(options)]
    raise ValueError(f"{entry.name} needs a number for each of {', '.join(entry.options)}")


def _is_best(value: object) -> bool:
    return isinstance(value, str) and value == BEST
