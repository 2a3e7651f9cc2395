"""Text that stays text in LaTeX. Free of SymPy, so that tables of numbers can share it."""

import re
import unicodedata

_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # The text fonts would close every quotation, and open none.
    '"': r"\texttt{\char34}",
    **dict.fromkeys("\n\r\t", " "),
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
}
_ACCENTS = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327"
_KNOWN_TO_LATEX = "ßæÆœŒøØłŁ\u2013\u2014\u2018\u2019\u201c\u201d\u2026"
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon varepsilon zeta eta theta vartheta iota kappa lambda mu nu xi "
    "pi rho varrho sigma tau upsilon phi varphi chi psi omega "
    "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
GREEK = frozenset(_GREEK_NAMES.split())


def escape(text: str) -> str:
    r"""Plain text as LaTeX that prints it.

    >>> print(escape("n_% & co"))
    n\_\% \& co
    """
    escaped = "".join(map(_character, unicodedata.normalize("NFC", text)))
    # These pairs would otherwise join into a dash or an inverted mark.
    return re.sub(r"(?<=-)(?=-)|(?<=[!?])(?=`)", "{}", escaped)


def _character(character: str) -> str:
    """pdfLaTeX stops at a character that it has no glyph for, so those are spelled out."""
    if character in _ESCAPES:
        return _ESCAPES[character]
    base, *accents = list(unicodedata.normalize("NFD", character))
    is_latin = base.isascii() and character < "\u0180"
    if is_latin and len(accents) == 1 and accents[0] in _ACCENTS:
        return character
    if character in _KNOWN_TO_LATEX or (character.isascii() and character.isprintable()):
        return character
    name = unicodedata.name(character, "").replace("LAMDA", "LAMBDA")
    greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", name)
    command = greek and (greek[2].lower() if greek[1] == "SMALL" else greek[2].title())
    return f"$\\{command}$" if command in GREEK else f"[U+{ord(character):04X}]"


def identifier(name: str) -> str:
    """A name in typewriter type, with that font's own underscore, bar, braces and the like."""
    pieces = re.split(r'([_|<>{}"\\])', name)
    pieces[::2] = map(escape, pieces[::2])
    pieces[1::2] = (rf"\char{ord(character)}{{}}" for character in pieces[1::2])
    return rf"\texttt{{{''.join(pieces)}}}"
