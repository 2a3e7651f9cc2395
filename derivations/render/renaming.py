"""Users' own notation for our symbols."""

import re
from collections.abc import Iterable, Mapping

from batchrisk.theory.catalogue import RECORDS
from batchrisk.theory.parameters import PARAMETERS
from batchrisk.theory.quantity import quantities

_GREEK = (
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi "
    "pi rho varrho sigma tau upsilon phi varphi chi psi omega "
    "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_DECORATIONS = (
    "hat widehat bar overline underline tilde widetilde dot vec star ast prime ell infty dagger "
    "mathrm mathbf mathcal mathsf mathit mathbb boldsymbol text operatorname max min"
)
_COMMANDS = frozenset(f"{_GREEK} {_DECORATIONS}".split())
_NOTATION = re.compile(r"(?:\\(?=[A-Za-z])|[A-Za-z0-9{}_^' ,*+()-])+")


def checked_names(names: Mapping[str, str] | None, extra: Iterable[str] = ()) -> dict[str, str]:
    """Symbol name -> LaTeX. A notation can name a symbol, and do nothing else to the document."""
    if not names:
        return {}
    named = quantities(*(record.value for record in RECORDS.values()))
    known = {*PARAMETERS, *extra, *(quantity.name for quantity in named)}
    for name, notation in names.items():
        if str(name) not in known:
            raise ValueError(f"there is no symbol or quantity {name!r} to rename")
        if not is_notation(notation):
            raise ValueError(
                f"{notation!r} is not a notation for {name}: use letters, digits, Greek letters, "
                r"accents, fonts and scripts, as in \hat{\delta}_0"
            )
    return {str(name): notation for name, notation in names.items()}


def is_notation(text: object) -> bool:
    if not isinstance(text, str) or len(text) > 200 or not _NOTATION.fullmatch(text):
        return False
    depth = 0
    for character in text:
        depth += (character == "{") - (character == "}")
        if depth < 0:
            return False
    dangling_script = re.search(r"[_^]\s*([_^}]|$)", text)
    return (
        not depth and not dangling_script and set(re.findall(r"\\([A-Za-z]+)", text)) <= _COMMANDS
    )
