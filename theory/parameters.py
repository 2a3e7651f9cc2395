"""The arguments of the formulas and their ranges. Free of SymPy, so numeric code can share it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parameter:
    """An argument with its range; an end that is None is unbounded."""

    name: str
    latex: str
    meaning: str
    above: int | None = None
    at_least: int | None = None
    below: int | None = None
    at_most: int | None = None
    whole: bool = False
    default: int | None = None

    @property
    def bounds(self) -> list[tuple[str, int]]:
        """Each end as (relation, limit), to be read with the parameter on the left."""
        ends = [(">", self.above), (">=", self.at_least), ("<", self.below), ("<=", self.at_most)]
        return [(relation, limit) for relation, limit in ends if limit is not None]

    def range_text(self, symbol: str | None = None) -> str:
        """The range as an inequality.

        >>> PARAMETERS["xi"].range_text()
        '0 < xi <= 1'
        """
        symbol = symbol or self.name
        match self.bounds:
            case [(lower, low), (upper, high)]:
                return f"{low} {lower.replace('>', '<')} {symbol} {upper} {high}"
            case [(relation, limit)]:
                return f"{symbol} {relation} {limit}"
        return ""


# The order here is the order of arguments, of domains, and of factors in a printed product.
PARAMETERS = {
    parameter.name: parameter
    for parameter in (
        Parameter("gamma", r"\gamma", "features per sample, p/n", above=0),
        Parameter("n", "n", "number of samples", at_least=1, whole=True),
        Parameter("p", "p", "number of features", at_least=1, whole=True),
        Parameter("b", "b", "rows in a batch", at_least=1, default=1),
        Parameter("b1", "b_1", "batch size of the first level", at_least=1),
        Parameter("b2", "b_2", "batch size of the second level", at_least=1),
        Parameter("workers", "m", "number of workers that are averaged", at_least=1, whole=True),
        Parameter("batches", "m", "number of batches", at_least=1, whole=True),
        Parameter("gain", r"\mu", "gain of a batch rule", above=0),
        Parameter("observed_share", "h", "share of the signal observed", above=0, at_most=1),
        Parameter("scale", "c", "factor applied to an estimate", at_least=0, default=1),
        Parameter("snr", r"\mathrm{SNR}", "signal power over noise power", above=0),
        Parameter("xi", r"\xi", "Wiener coefficient, SNR/(1 + SNR)", above=0, at_most=1),
        Parameter("penalty", r"\lambda", "ridge penalty", at_least=0),
        Parameter("overlap", "o", "inner product of an estimate with the signal"),
        Parameter("squared_norm", "q", "squared norm of an estimate", above=0),
        Parameter("base_risk", "R", "risk of the estimate that is built on", at_least=0),
        Parameter("scatter", "v", "mean square distance of an estimate from its mean", at_least=0),
        Parameter("feature_form", "a", "the quadratic form Z'AZ", at_least=0),
        Parameter("mixed_form", "e", "the quadratic form W'AZ", at_least=0),
        Parameter("noise_form", "f", "the quadratic form W'AW", at_least=0),
        Parameter("alpha", r"\alpha", "bias so far", at_least=0, at_most=1),
        Parameter("j", "j", "batches so far", at_least=0, whole=True),
        Parameter("t", "t", "batches so far over p", at_least=0, below=1),
    )
}
