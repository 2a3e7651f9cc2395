"""Who stands behind each result. Only the paper's first five pages were available."""

from batchrisk.theory.core.record import Source, derived

PAPER = "Zhou, Koehler, Sur, Sutherland and Srebro, arXiv:2210.12082"

STANDARD_LOSS = Source("classical", "A standard loss function")


def published(place: str) -> Source:
    return Source("published", f"{PAPER}, {place}, read from its extracted text (reconstructed)")


def announced(what: str) -> Source:
    """A result that the abstract or the introduction states in words."""
    return Source("published", f"{PAPER}, announced in Section 1{what} (reconstructed)")


def consequence(method: str) -> Source:
    """A result that the paper's later pages may hold too."""
    return derived(f"{method}; not compared with arXiv:2210.12082 beyond its page 5")
