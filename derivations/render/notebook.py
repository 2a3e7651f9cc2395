"""A derivation as one display that MathJax can typeset."""

import re
import textwrap

from batchrisk.derivations.engine.argument import Argument, all_steps, assumptions, problems
from batchrisk.derivations.render.equations import Notation, equation, laws, shorthands
from batchrisk.derivations.render.lines import display
from batchrisk.theory.core.status import status_label

_SHOW = Notation(latex=True, names={})
_WIDTH = 76


def notebook_latex(argument: Argument) -> str:
    own = argument.target if not argument.from_user else None
    rows = _text(argument.title + (f": {status_label(own.source.status)}" if own else ""))
    defined = {part.target.value for part in argument.in_order() if part.target}
    for step in all_steps(argument):
        new = list(shorthands(step, defined))
        defined.update(new)
        where = [f"{_SHOW(quantity)} = {_SHOW(quantity.definition)}" for quantity in new]
        where += [rf"{name} \sim {law}" for name, law in laws(step, _SHOW)]
        where += map(_SHOW, step.provisos)
        verdict = step.verdict
        label = verdict.outcome + f" at {verdict.points} points" * (verdict.outcome == "checked")
        # MathJax cannot scale a box, and scrolls instead.
        maths = re.sub(
            r"(?s)^\\resizebox.*?\\displaystyle(.*)\$\}$",
            r"\1",
            display(equation(step, _SHOW), _SHOW),
        )
        rows += [*_text(step.reason), rf"\quad {maths} \qquad \textit{{{label}}}"]
        rows += [r"\quad \text{where } " + r",\ ".join(where)] * bool(where)
    rows += _text(argument.statement)
    for citation in assumptions(argument):
        rows += _text(f"Rests on {citation}.")
    for problem in problems(argument):
        rows += _text(f"NOT ESTABLISHED: {problem}")
    body = " \\\\[4pt]\n".join(rf"\displaystyle {row}" for row in rows)
    return f"$$\\begin{{array}}{{l}}\n{body}\n\\end{{array}}$$"


def _text(text: str) -> list[str]:
    """MathJax has no escapes for these characters inside text, so they become spaces."""
    safe = re.sub(r"[\\{}$%&#<>]", " ", text)
    return [rf"\text{{{line}}}" for line in textwrap.wrap(safe, _WIDTH)]
