"""The formula sheet: each record with its domain, status and source."""

from collections.abc import Mapping

from batchrisk.derivations.render.document import escape, identifier, own_prose, with_symbols
from batchrisk.derivations.render.latex import domain_latex, record_latex
from batchrisk.theory.catalogue import TOPICS
from batchrisk.theory.parameters import PARAMETERS
from batchrisk.theory.record import Record
from batchrisk.theory.status import MEANINGS, status_label

_MODEL = r"""The model is $y = X\beta + w$, where $X$ has n rows and p columns of independent
standard normal entries, and $w$ is normal noise. Risk is
$\mathbb{E}\|\hat\beta - \beta\|^2/\|\beta\|^2$. Unless a formula has n or p in it, both
tend to infinity at fixed gamma and b. BMN is min-norm regression on one summary of each
batch of b rows, and SBMN is xi times BMN. A summary has label $Y$, feature $Z$ along the
signal, and noise $W = Y - Z$."""


def model_paragraph(names: Mapping[str, str]) -> str:
    return with_symbols(_MODEL, names)


def sheet(chosen: list[Record], names: Mapping[str, str]) -> str:
    """A fragment that needs amsmath and amssymb."""
    blocks = [model_paragraph(names), _symbol_table(chosen, names), status_legend(chosen)]
    for topic in TOPICS:
        if entries := [_entry(record, names) for record in topic.records if record in chosen]:
            blocks += [rf"\section{{{escape(topic.title)}}}", *entries]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _symbol_table(records: list[Record], names: Mapping[str, str]) -> str:
    used = {name for record in records for name in record.parameters}
    rows = [
        rf"${names.get(name, entry.latex)}$ & {identifier(name)} & "
        rf"{own_prose(entry.meaning, names)} \\"
        for name, entry in PARAMETERS.items()
        if name in used
    ]
    return "\n".join([r"\begin{tabular}{lll}", *rows, r"\end{tabular}"]) if rows else ""


def status_legend(records: list[Record]) -> str:
    used = {record.source.status for record in records}
    return "\n\n".join(
        rf"\textbf{{{status_label(status).capitalize()}.}} {escape(meaning)}"
        for status, meaning in MEANINGS.items()
        if status in used
    )


def _entry(record: Record, names: Mapping[str, str]) -> str:
    domain = ", ".join(f"${part}$" for part in domain_latex(record, names))
    source = record.source
    return "\n".join(
        [
            r"\begin{minipage}{\linewidth}\raggedright",
            rf"\textbf{{\boldmath {own_prose(record.title, names)}}}",
            rf"\begin{{equation}}\label{{eq:{record.name}}}",
            record_latex(record, names),
            r"\end{equation}",
            rf"\small {identifier(record.name)}{', for ' + domain if domain else ''}.\\",
            rf"\emph{{{status_label(source.status).capitalize()}:}}",
            f"{own_prose(source.place, names)}.",
            r"\end{minipage}\bigskip",
        ]
    )
