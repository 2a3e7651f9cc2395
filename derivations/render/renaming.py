"""Users' own notation for our symbols."""

import re
from collections.abc import Mapping, Sequence

import sympy as sp

from batchrisk.derivations.render.escaping import GREEK, escape
from batchrisk.theory.core.quantity import quantities
from batchrisk.theory.parameters import PARAMETERS

_DECORATIONS = (
    "hat widehat bar overline underline tilde widetilde dot vec star ast prime ell infty dagger "
    "mathrm mathbf mathcal mathsf mathit mathbb boldsymbol text operatorname max min"
)
_COMMANDS = GREEK.union(_DECORATIONS.split())
_NOTATION = re.compile(r"(?:\\(?=[A-Za-z])|[A-Za-z0-9{}_^' ,*+()-])+")


def checked_names(names: Mapping[str, str] | None, shown: Sequence[sp.Basic]) -> dict[str, str]:
    """Symbol name -> LaTeX, for a text that shows these expressions.

    A notation can name a symbol, and do nothing else to the document.
    """
    if not names:
        return {}
    names = {str(name): notation for name, notation in names.items()}
    symbols = {symbol.name for expr in shown for symbol in expr.free_symbols}
    current = {
        name: PARAMETERS[name].latex if name in PARAMETERS else name_latex(name) for name in symbols
    }
    current |= {quantity.name: quantity.notation for quantity in quantities(*shown)}
    for name, notation in names.items():
        if name not in current and name not in PARAMETERS:
            raise ValueError(f"there is no symbol or quantity {name!r} to rename")
        for other, its in (current | names).items():
            if its == notation and other != name:
                raise ValueError(
                    f"{notation!r} would stand for both {name} and {other}; rename both"
                )
        if not is_notation(notation):
            raise ValueError(
                f"{notation!r} is not a notation for {name}: use letters, digits, Greek letters, "
                r"accents, fonts and scripts, as in \hat{\delta}_0"
            )
    return names


def name_latex(name: str) -> str:
    r"""A user's name for a symbol. What is not plainly a notation stays text.

    >>> print(name_latex("rho_1"), name_latex("minnorm"), name_latex("n_%"))
    \rho_{1} \mathrm{minnorm} \text{n\_\%}
    """
    if match := re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+)|([0-9]*))", name):
        subscript = match[2] or match[3]
        return _word(match[1]) + (f"_{{{_word(subscript)}}}" if subscript else "")
    # A space, or a script of several letters without braces, would print as something else.
    plain = is_notation(name) and not re.search(r" |[_^][A-Za-z0-9]{2}", name)
    return name if plain else rf"\text{{{escape(name)}}}"


def _word(word: str) -> str:
    if word in GREEK:
        return "\\" + word
    return word if len(word) == 1 or word.isdigit() else rf"\mathrm{{{word}}}"


def is_notation(text: object) -> bool:
    if not isinstance(text, str) or len(text) > 200 or not _NOTATION.fullmatch(text):
        return False
    depth = 0
    for character in text:
        depth += (character == "{") - (character == "}")
        if depth < 0:
            return False
    dangling_script = re.search(r"[_^]\s*([_^}]|$)|([_^])\w\2", text)
    return (
        not depth and not dangling_script and set(re.findall(r"\\([A-Za-z]+)", text)) <= _COMMANDS
    )
