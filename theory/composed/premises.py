"""What the calculus takes without proof."""

from batchrisk.theory.core.premise import Premise

GAIN = Premise(
    "the Gaussian integral for a stage's moments, which is derived on paper and not by machine",
    "unproved",
    r"The gain is $\xi$ times the mean square of a weighted label. For weights $f(g)$ it follows "
    r"from $1/x = \int_0^\infty e^{-t x} dt$ and the independence of a batch's labels.",
)
ONE_FIT = Premise(
    "the deterministic equivalent of ridge (arXiv:1903.08560), applied across the signal, where "
    "the features stay independent normals",
    "unproved",
)
TWO_FITS = Premise(
    "the deterministic equivalent of a product of two ridge resolvents (as in arXiv:2210.11445), "
    "extended to rows of this law and to subsets of the features",
    "unproved",
    "Across the signal, the inner product of two fits is a fixed share of the mean product of "
    "their errors on a new row.",
)
SPIKED = Premise(
    "the limiting spectrum of a spiked covariance and its eigenvectors' overlap with the spike, "
    "applied to rows that are stretched along the signal",
    "unproved",
)
PARTIAL_FRACTIONS = Premise(
    "that the limits for two ridge fits may be differentiated in their penalties",
    "unproved",
    needs=(TWO_FITS,),
)
ISOTROPY = Premise(
    "that an estimate's overlap and length concentrate, and that its mean lies along the signal, "
    "by the rotational symmetry of the features",
    "unproved",
)
SPREAD_SIGNAL = Premise(
    "a signal that is spread out",
    "hypothesis",
    "No single coordinate holds a fixed share of the signal, so that a random share of the "
    "features holds the same share of its energy.",
)
