"""What a derivation takes without proof, and on whose authority."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["cited", "unproved", "numerical", "hypothesis"]

KINDS: dict[Kind, str] = {
    "cited": "cited theorem",
    "unproved": "unproved assumption",
    "numerical": "numerical finding",
    "hypothesis": "hypothesis",
}


@dataclass(frozen=True)
class Premise:
    """A theorem of others, a belief or measurement of our own, or a condition of the result.

    `citation` names it in a phrase. `statement` gives it in full, with mathematics between
    dollar signs. `needs` are the premises without which it would not apply.
    """

    citation: str
    kind: Kind = "cited"
    statement: str = ""
    needs: tuple["Premise", ...] = ()

    def __post_init__(self) -> None:
        if not self.citation.strip():
            raise ValueError("an assumption needs a citation")
        if self.kind not in KINDS:
            raise ValueError(f"kind must be one of {', '.join(KINDS)}, not {self.kind!r}")

    def with_needs(self) -> list["Premise"]:
        return [*(premise for need in self.needs for premise in need.with_needs()), self]
