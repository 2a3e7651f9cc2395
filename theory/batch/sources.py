"""Who stands behind each result."""

from batchrisk.theory.core.record import Source

PAPER = "Stein Ioushua, Hasidim, Shayevitz and Feder, arXiv:2306.08432v3"

HASTIE = Source("classical", "Hastie, Montanari, Rosset and Tibshirani, arXiv:1903.08560")
WISHART = Source(
    "classical", "From the moments of the inverse Wishart law; see Mardia et al. (1979)"
)
LEAST_SQUARES = Source("classical", "Least-squares estimation")


def published(place: str) -> Source:
    return Source("published", f"{PAPER}, {place} (reconstructed)")
