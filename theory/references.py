"""The works that sources and premises name, by an arXiv number or as `Authors (year)`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Reference:
    """`venue` is the journal, proceedings or publisher, as `kind` (BibTeX's) has it."""

    key: str
    authors: tuple[str, ...]
    title: str
    year: int
    arxiv: str = ""
    kind: str = "misc"
    venue: str = ""

    @property
    def surnames(self) -> list[str]:
        return [author.partition(",")[0] for author in self.authors]


def _work(key: str, authors: str, title: str, year: int, **where: str) -> Reference:
    return Reference(key, tuple(authors.split("; ")), title, year, **where)


_NEURIPS = {"kind": "inproceedings", "venue": "Advances in Neural Information Processing Systems"}
_ANNALS = {"kind": "article", "venue": "The Annals of Statistics"}

REFERENCES = (
    _work(
        "dobriban2020wonder",
        "Dobriban, E.; Sheng, Y.",
        "{WONDER}: Weighted one-shot distributed ridge regression in high dimensions",
        2020,
        arxiv="1903.09321",
    ),
    _work(
        "steinioushua2023batches",
        "Stein Ioushua, S.; Hasidim, I.; Shayevitz, O.; Feder, M.",
        "Batches stabilize the minimum norm risk in high-dimensional overparametrized linear "
        "regression",
        2023,
        arxiv="2306.08432",
    ),
    _work(
        "zhou2022moreau",
        "Zhou, L.; Koehler, F.; Sur, P.; Sutherland, D. J.; Srebro, N.",
        "A non-asymptotic {Moreau} envelope theory for high-dimensional generalized linear models",
        2022,
        arxiv="2210.12082",
        **_NEURIPS,
    ),
    _work(
        "hastie2022surprises",
        "Hastie, T.; Montanari, A.; Rosset, S.; Tibshirani, R. J.",
        "Surprises in high-dimensional ridgeless least squares interpolation",
        2022,
        arxiv="1903.08560",
        **_ANNALS,
    ),
    _work(
        "zhou2021optimistic",
        "Zhou, L.; Koehler, F.; Sutherland, D. J.; Srebro, N.",
        "Optimistic rates: A unifying theory for interpolation learning and regularization in "
        "linear regression",
        2021,
        arxiv="2112.04470",
    ),
    _work(
        "koehler2021uniform",
        "Koehler, F.; Zhou, L.; Sutherland, D. J.; Srebro, N.",
        "Uniform convergence of interpolators: {Gaussian} width, norm bounds and benign "
        "overfitting",
        2021,
        **_NEURIPS,
    ),
    _work(
        "bartlett2020benign",
        "Bartlett, P. L.; Long, P. M.; Lugosi, G.; Tsigler, A.",
        "Benign overfitting in linear regression",
        2020,
        kind="article",
        venue="Proceedings of the National Academy of Sciences",
    ),
    _work(
        "thrampoulidis2018precise",
        "Thrampoulidis, C.; Abbasi, E.; Hassibi, B.",
        "Precise error analysis of regularized {M}-estimators in high dimensions",
        2018,
        kind="article",
        venue="IEEE Transactions on Information Theory",
    ),
    _work(
        "parikh2014proximal",
        "Parikh, N.; Boyd, S.",
        "Proximal algorithms",
        2014,
        kind="article",
        venue="Foundations and Trends in Optimization",
    ),
    _work(
        "laurent2000adaptive",
        "Laurent, B.; Massart, P.",
        "Adaptive estimation of a quadratic functional by model selection",
        2000,
        **_ANNALS,
    ),
    _work(
        "vapnik1982estimation",
        "Vapnik, V.",
        "Estimation of dependences based on empirical data",
        1982,
        kind="book",
        venue="Springer",
    ),
    _work(
        "mardia1979multivariate",
        "Mardia, K. V.; Kent, J. T.; Bibby, J. M.",
        "Multivariate analysis",
        1979,
        kind="book",
        venue="Academic Press",
    ),
    _work(
        "patil2022bagging",
        "Patil, P.; Du, J.-H.; Kuchibhotla, A. K.",
        "Bagging in overparameterized learning: Risk characterization and risk monotonization",
        2022,
        arxiv="2210.11445",
    ),
    _work(
        "du2023subsample",
        "Du, J.-H.; Patil, P.; Kuchibhotla, A. K.",
        "Subsample ridge ensembles: Equivalences and generalized cross-validation",
        2023,
        arxiv="2304.13016",
    ),
    _work(
        "lejeune2019implicit",
        "LeJeune, D.; Javadi, H.; Baraniuk, R. G.",
        "The implicit regularization of ordinary least squares ensembles",
        2019,
        arxiv="1910.04743",
    ),
)
