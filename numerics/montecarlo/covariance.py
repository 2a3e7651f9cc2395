"""Features that are not isotropic, and the signal among them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Covariance:
    """The eigenvalues, and the signal in their eigenbasis, scaled to a power of 1.

    Tuples, so that designs can be compared and hashed.
    """

    spectrum: tuple[float, ...]
    signal: tuple[float, ...]
