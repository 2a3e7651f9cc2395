"""How far a result is established. Free of SymPy, so numeric code can share it."""

from typing import Literal

Status = Literal["published", "classical", "derived", "approximate"]

MEANINGS: dict[Status, str] = {
    "published": "The paper's result, reconstructed by following its proof. "
    "It has not been compared with the printed formula.",
    "classical": "Known before the paper.",
    "derived": "Goes beyond the paper. Tested by simulation, but not a refereed proof.",
    "approximate": "A formula with a measured error.",
}


def status_label(status: str) -> str:
    """The status as readers must see it."""
    return "published (reconstructed)" if status == "published" else status
