"""How far a result is established. Free of SymPy, so numeric code can share it."""

from typing import Literal

Status = Literal["published", "classical", "derived", "approximate", "supplied"]

MEANINGS: dict[Status, str] = {
    "published": "The cited paper's result, reconstructed from its proof, its extracted text "
    "or its announcement. It has not been compared with the printed formula.",
    "classical": "Known from the earlier literature.",
    "derived": "Not found in the prose of arXiv:2306.08432 or in pages 1 to 5 of "
    "arXiv:2210.12082. Checked by machine or by simulation, but not a refereed proof.",
    "approximate": "A formula with a measured error, or a truncated series.",
    "supplied": "A user's own expression, or computed from one. Nothing vouches for what it means.",
}


def status_label(status: str) -> str:
    """The status as readers must see it."""
    return "published (reconstructed)" if status == "published" else status
