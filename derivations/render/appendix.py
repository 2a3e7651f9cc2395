"""Derivations as a paper's appendix."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import replace

import sympy as sp

from batchrisk.derivations.engine.argument import Argument, outermost, premises, problems
from batchrisk.derivations.engine.steps import Step
from batchrisk.derivations.render.document import own_prose
from batchrisk.derivations.render.equations import (
    Equation,
    Notation,
    equation,
    folded,
    laws,
    shorthands,
)
from batchrisk.derivations.render.escaping import escape
from batchrisk.derivations.render.latex import domain_sentence, record_latex
from batchrisk.derivations.render.layout import keeping
from batchrisk.derivations.render.lines import PAGE_WIDTH, display, width
from batchrisk.theory.catalogue import TOPICS
from batchrisk.theory.core.quantity import Quantity
from batchrisk.theory.core.record import Record
from batchrisk.theory.core.status import status_label
from batchrisk.theory.symbols import SHORTHANDS

_TOPIC_OF = {record.name: topic for topic in TOPICS for record in topic.records}


def appendix(arguments: list[Argument], names: Mapping[str, str], by_topic: bool = False) -> str:
    """A fragment that needs amsmath, amssymb and graphicx. Lemmas and shared steps appear once."""
    ordered = list({id(part): part for each in arguments for part in each.in_order()}.values())
    if by_topic:
        rank = {name: position for position, name in enumerate(_TOPIC_OF)}
        ordered.sort(key=lambda part: rank[part.target.name] if part.target else len(rank))
    writer, blocks, topic = _Writer(ordered, names), [], None
    for argument in ordered:
        if by_topic and argument.target and _TOPIC_OF[argument.target.name] is not topic:
            topic = _TOPIC_OF[argument.target.name]
            blocks.append(rf"\section{{{escape(topic.title)}}}")
        blocks += writer.section(argument)
    return "\n\n".join([*blocks, *writer.list_of_assumptions()]) + "\n"


class _Writer:
    """Remembers each result's label, and what each shorthand stands for at this point."""

    def __init__(self, arguments: list[Argument], names: Mapping[str, str]) -> None:
        self._show = Notation(latex=True, names=names)
        self._labels: dict[Quantity, str] = {}
        self._printed: set[object] = set()
        self._meanings: dict[str, object] = {}
        self._assumed: dict[str, str] = {}
        for argument in arguments:
            if argument.target and not argument.from_user:
                self._labels[argument.target.value] = _label(argument, _concluding(argument))

    def section(self, argument: Argument) -> list[str]:
        names, target = self._show.names, argument.target
        title = escape(argument.title) if argument.from_user else own_prose(argument.title, names)
        blocks = [rf"\subsection*{{\boldmath\raggedright {title}}}"]
        if target:
            status, place = (
                status_label(target.source.status),
                own_prose(target.source.place, names),
            )
            origin = rf"\emph{{{status.capitalize()}:}} {place}."
            if argument.from_user:
                origin = r"\emph{Compared with}"
            facts = f"{origin} {domain_sentence(target, names)}"
            blocks[0] += "\n" + rf"{{\small\raggedright {facts}\par}}\nopagebreak"
        if target and not argument.steps:
            body = _numbered(_label(argument, 0), record_latex(target, names))
            return [*blocks, f"{escape(argument.statement)}\n{body}"]
        concluding = _concluding(argument)
        for index, step in enumerate(argument.steps):
            # Only a step with a named result can be cited from elsewhere instead of repeated.
            if step.content not in self._printed or index == concluding or not step.notation:
                self._printed.add(step.content)
                gives = target if index == concluding else None
                blocks.append(self._step(step, _label(argument, index), gives))
        return [*blocks, *self._closing(argument)]

    def _step(self, step: Step, label: str, gives: Record | None) -> str:
        show = self._show
        reason = escape(step.reason) if step.from_user else own_prose(step.reason, show.names)
        new = [
            q for q in shorthands(step, set(self._labels)) if self._meanings.get(q.notation) != q
        ]
        shown = folded(sp.Tuple(*step.claim.inputs, step.claim.value, *(q.definition for q in new)))
        cited = dict.fromkeys(self._labels[q] for q in outermost(shown) if q in self._labels)
        self._meanings |= {quantity.notation: quantity for quantity in new}
        fresh = {
            name: law for name, law in laws(step, show).items() if self._meanings.get(name) != law
        }
        self._meanings |= fresh
        parts = equation(step, show)
        through_others = any(q in self._labels for q in outermost(folded(step.claim.value)))
        if gives and gives.name == step.name and through_others:
            # A result stated through others is also written out, for those who will copy it.
            in_full = keeping(step.claim.value, {*gives.folded, *SHORTHANDS.values()}.__contains__)
            if show(in_full) != show(step.claim.value):
                parts = replace(parts, rest=(*parts.rest, ("=", in_full)))
        text = f"{reason}\n{_numbered(label, display(parts, show))}\n"
        text += self._definitions(new, list(fresh.values()))
        self._labels[step.result] = label
        self._meanings[step.notation] = step.result
        uses = ""
        if cited:
            uses += "From " + ", ".join(rf"\eqref{{{earlier}}}" for earlier in cited) + ". "
        if step.provisos:
            uses += f"For {', '.join(f'${show(rel)}$' for rel in step.provisos)}. "
        verdict = str(step.verdict)
        verdict = escape(verdict[0].upper() + verdict[1:])
        style = "emph" if step.verdict.ok else "textbf"
        return text + rf"{{\small {uses}\{style}{{{verdict}.}}}}"

    def _definitions(self, new: list[Quantity], distributions: list[str]) -> str:
        """Short ones run in the text, and long ones are displayed."""
        show = self._show
        lines = [display(Equation(q, (("=", q.definition),)), show) for q in new]
        if any(
            width(line) > PAGE_WIDTH / (4 if r"\frac" in line else 2) or "&" in line
            for line in lines
        ):
            shown = "where\n\\begin{gather*}\n" + ", \\\\\n".join(lines) + ".\n\\end{gather*}\n"
            return shown + self._definitions([], distributions).replace("where", "Here", 1)
        inline = [f"${line}$" for line in (*lines, *distributions)]
        return f"where {', '.join(inline)}.\n" if inline else ""

    def _closing(self, argument: Argument) -> list[str]:
        lines = []
        if found := problems(argument):
            lines.append(rf"\textbf{{Not established: {escape('; '.join(found))}.}}")
        for citation in [premise.citation for premise in premises(argument)]:
            self._assumed.setdefault(citation, f"A{len(self._assumed) + 1}")
        if tags := sorted(
            self._assumed[citation]
            for citation in [premise.citation for premise in premises(argument)]
        ):
            lines.append(rf"{{\small The result rests on {', '.join(tags)}.}}")
        return lines

    def list_of_assumptions(self) -> list[str]:
        if not self._assumed:
            return []
        lines = [r"\subsection*{Assumptions}", r"\begin{description}"]
        for text, tag in self._assumed.items():
            lines.append(rf"\item[{tag}] {escape(text[0].upper() + text[1:])}.")
        return ["\n".join([*lines, r"\end{description}"])]


def _concluding(argument: Argument) -> int:
    """The first step that gives the result its name, since remarks may follow it."""
    for index, step in enumerate(argument.steps):
        if argument.target and step.name == argument.target.name:
            return index
    return max(len(argument.steps) - 1, 0)


def _label(argument: Argument, index: int) -> str:
    """Stable between exports: a result's name, and the step's place in its own derivation."""
    if argument.target and not argument.from_user:
        stem = argument.target.name
    else:
        words = re.findall(r"[a-z0-9]+", argument.title.lower())[:5]
        stem = "-".join([*words, hashlib.sha256(argument.title.encode()).hexdigest()[:4]])
    return f"der:{stem}" if index == _concluding(argument) else f"der:{stem}:{index + 1}"


def _numbered(label: str, body: str) -> str:
    return f"\\begin{{equation}}\\label{{{label}}}\n{body}\n\\end{{equation}}"
