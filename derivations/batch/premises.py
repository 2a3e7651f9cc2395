"""What the derivations about batches take without proof."""

from batchrisk.theory.core.premise import Premise

CONDITIONING = Premise(
    "the law of a summary whose weights have length 1 and depend on the labels alone",
    statement=r"""Its features across $\beta$ are independent standard normals, and are independent
    of its label and of its feature $Z$ along $\beta$. Given the labels, $Z$ is normal, with $\xi$
    times the summary's label as its mean. Different summaries are independent. This is exact, by
    the conditional law of jointly normal variables; see Mardia et al. (1979).""",
)
LIMITING_WEIGHTS = Premise(
    "the limit of BMN's weights, from arXiv:2306.08432, Lemma 5",
    statement=r"""As p grows, $\boldsymbol{\psi}_j$ tends to $\mathbf{y}_j/\|\mathbf{y}_j\|$,
    which depends on the labels alone. For $\gamma b > 1$, the excess noise has the same limit with
    these weights as with BMN's own.""",
    needs=(CONDITIONING,),
)
WISHART_DIAGONAL = Premise(
    "the law of an inverse Wishart matrix's diagonal; see Mardia et al. (1979)",
    statement="""For independent standard normal vectors, a diagonal entry of the inverse Gram
    matrix is one over a chi-squared variable. Its degrees of freedom are the dimension, less the
    number of the other vectors.""",
)
CONCENTRATION = Premise(
    "concentration of inverse-Wishart quadratic forms, from arXiv:2306.08432, Lemma 11",
    statement=r"""If a vector is independent of $G$, and its entries are independent copies of a
    variable with four moments, then its quadratic form in $\Omega$ tends in probability to the
    limit of $\mathbb{E} \operatorname{tr} \Omega$ times that variable's mean square. The lemma is
    stated for $\mathbf{Z}$ and $\mathbf{W}$, and its proof uses only these properties.""",
    needs=(CONDITIONING,),
)
LIMIT_OF_RISK = Premise(
    "the passage to the expected risk",
    "unproved",
    r"""The overlap, the squared norm and the bias have the same limits in probability with the
    limiting weights as with the actual ones, and their means converge to those limits too.""",
)
LEAST_SQUARES = Premise(
    "least squares on the summaries behaves as it would on normal features",
    "unproved",
    r"""For $\gamma b < 1$, its weight along $\beta$ tends to the best one, and the error that this
    leaves acts as independent noise on the other features. The cited lemmas do not treat this
    regime; simulation supports it.""",
    (WISHART_DIAGONAL, LIMIT_OF_RISK),
)
RIDGE_EQUIVALENT = Premise(
    "the deterministic equivalent of ridge, from arXiv:1903.08560",
    statement="""In the limit, ridge on normal features has the mean that it would have on unlimited
    data at a larger, effective penalty, and its scatter is a fixed share of its prediction
    error.""",
)
