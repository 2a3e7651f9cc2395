"""The frame around exported mathematics: text that stays text, and a document that compiles."""

import re
from collections.abc import Mapping

from batchrisk.theory.parameters import PARAMETERS

_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "\n": " ",
}

_SYMBOL_IN_PROSE = re.compile(
    r"\$[^$]*\$|(?<![\w'\\-])(gamma|xi|alpha|[bjkmnopqtGWXYZ])((?: [=+-] \d)?)(?![\w-])"
)

_PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath,amssymb}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\setlength{\emergencystretch}{3em}
"""


def escape(text: str) -> str:
    r"""Plain text as LaTeX that prints it.

    >>> print(escape("n_% & co"))
    n\_\% \& co
    """
    return "".join(_ESCAPES.get(character, character) for character in text)


def identifier(name: str) -> str:
    """A name in typewriter type, with that font's own underscore."""
    return r"\texttt{" + escape(name).replace(r"\_", r"\char95{}") + "}"


def own_prose(text: str, names: Mapping[str, str]) -> str:
    """Our own titles and reasons, where a symbol's name stands for the symbol."""
    return with_symbols(escape(text), names)


def with_symbols(latex: str, names: Mapping[str, str]) -> str:
    """Set the symbols named in a paragraph as mathematics, outside what already is."""

    def typeset(match: re.Match[str]) -> str:
        name = match[1]
        if name is None:
            return match[0]
        default = PARAMETERS[name].latex if name in PARAMETERS else name
        return f"${names.get(name, default)}{match[2]}$"

    return _SYMBOL_IN_PROSE.sub(typeset, latex)


def standalone(title: str, body: str) -> str:
    """A whole document; `body` is LaTeX, `title` is text."""
    heading = rf"\begin{{center}}\Large\bfseries {escape(title)}\end{{center}}"
    return f"{_PREAMBLE}\\begin{{document}}\n{heading}\n\n{body}\n\\end{{document}}\n"
