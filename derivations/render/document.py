"""The frame around exported mathematics: text that stays text, and a document that compiles."""

import re
from collections.abc import Mapping

from batchrisk.derivations.render.escaping import GREEK, escape
from batchrisk.theory.parameters import PARAMETERS

_SYMBOL_IN_PROSE = re.compile(
    r"\$[^$]*\$|"
    r"(?<![\w'\\-])(gamma|xi|alpha|epsilon|[bdjkmnopqtuvxzGWXYZ])((?: [=+-] \d)?)(?![\w-])"
)

_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath,amssymb,graphicx}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\setlength{\emergencystretch}{3em}
"""


def own_prose(text: str, names: Mapping[str, str]) -> str:
    """Our own titles and reasons, where a symbol's name stands for the symbol."""
    return with_symbols(escape(text), names)


def with_symbols(latex: str, names: Mapping[str, str]) -> str:
    """Set the symbols named in a paragraph as mathematics, outside what already is."""

    def typeset(match: re.Match[str]) -> str:
        name = match[1]
        if name is None:
            return match[0]
        default = rf"\{name}" if name in GREEK else name
        if name in PARAMETERS:
            default = PARAMETERS[name].latex
        return f"${names.get(name, default)}{match[2]}$"

    return _SYMBOL_IN_PROSE.sub(typeset, latex)


def standalone(title: str, body: str) -> str:
    """A whole document; `body` is LaTeX, `title` is text."""
    heading = rf"\begin{{center}}\Large\bfseries {escape(title)}\end{{center}}"
    return f"{_PREAMBLE}\\begin{{document}}\n{heading}\n\n{body}\n\\end{{document}}\n"
