"""The formula sheet: each record with its domain, status and source."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from batchrisk.derivations.render.document import own_prose, with_symbols
from batchrisk.derivations.render.escaping import escape, identifier
from batchrisk.derivations.render.latex import domain_sentence, record_latex
from batchrisk.theory.catalogue import TOPICS, Topic
from batchrisk.theory.core.record import Record
from batchrisk.theory.core.status import MEANINGS, status_label
from batchrisk.theory.parameters import PARAMETERS

_MODEL = r"""The model is $y = X\beta + w$, where $X$ has n rows and p columns of independent
standard normal entries, and $w$ is normal noise. Risk is
$\mathbb{E}\|\hat\beta - \beta\|^2/\|\beta\|^2$. Unless a formula has n or p in it, both
tend to infinity at fixed gamma and b. BMN is min-norm regression on one summary of each
batch of b rows, and SBMN is xi times BMN. A summary has label $Y$, feature $Z$ along the
signal, and noise $W = Y - Z$."""

_MOREAU_MODEL = r"""For the Moreau envelope results, features are $x \sim N(0, \Sigma)$ in
$\mathbb{R}^d$, and the label depends on them only through $G = W^{\top} x \in \mathbb{R}^k$,
where $W^{\top} \Sigma W = I$. The residual covariance is $\Sigma - \Sigma W W^{\top} \Sigma$. A
prediction $\langle w, x \rangle + b$ is $\langle a, G \rangle + s Z + b$, with Z standard normal
and independent of the label; $(G, Z)$ and the label make up the surrogate distribution. The
envelope of a loss $f$ is $f_{\Lambda}(\hat y, y) = \inf_u f(u, y) + \Lambda (u - \hat y)^2$, and
the prox is the minimising $u$. (arXiv:2210.12082 writes $\lambda$ for $\Lambda$; here $\lambda$
is the ridge penalty.) $L$ is the population loss and $L_{\Lambda}$ the population envelope. A bar
marks an upper bound that holds with probability $1 - \delta$ for all predictors at once, provided
that $C$ and $\varepsilon$ are valid at that $\delta$. The benign overfitting bounds are for the
square and squared hinge losses, and need $\Sigma$ to map the span of W, in which $w_0$ lies, into
itself. The ridge fit has $\Sigma = I$, minimises $\hat L + \lambda \|w\|^2$, and is taken as n
grows at fixed $\gamma = d/n$."""

# By the package that holds a paper's records.
_MODELS = {"batchrisk.theory.batch": _MODEL, "batchrisk.theory.moreau": _MOREAU_MODEL}


def model_paragraph(names: Mapping[str, str], records: Sequence[Record] = TOPICS[0].records) -> str:
    """The setting and notation of each paper that the records belong to."""
    papers = (_paper(topic) for topic in TOPICS if any(r in records for r in topic.records))
    return "\n\n".join(with_symbols(_MODELS[paper], names) for paper in dict.fromkeys(papers))


def sheet(chosen: list[Record], names: Mapping[str, str]) -> str:
    """A fragment that needs amsmath and amssymb. Each paper brings its own model and symbols."""
    blocks = [status_legend(chosen)]
    for _, group in groupby(TOPICS, _paper):
        shown = [(topic, [r for r in topic.records if r in chosen]) for topic in group]
        shown = [(topic, records) for topic, records in shown if records]
        used = [record for _, records in shown for record in records]
        for index, (topic, records) in enumerate(shown):
            blocks.append(rf"\section{{{escape(topic.title)}}}")
            if not index:
                blocks += [model_paragraph(names, used), _symbol_table(used, names)]
            blocks += [_entry(record, names) for record in records]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _paper(topic: Topic) -> str:
    return topic.module.rpartition(".")[0]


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
    return rf"""\begin{{minipage}}{{\linewidth}}\raggedright
\textbf{{\boldmath {own_prose(record.title, names)}}}
\begin{{equation}}\label{{eq:{record.name}}}
{record_latex(record, names)}
\end{{equation}}
\small {domain_sentence(record, names)}\\
\emph{{{status_label(record.source.status).capitalize()}:}}
{own_prose(record.source.place, names)}.
\end{{minipage}}\bigskip"""
