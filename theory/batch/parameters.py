"""The arguments of the batch formulas."""

from batchrisk.theory.core.parameter import Parameter

TABLE = (
    Parameter("gamma", r"\gamma", "features per sample, p/n", above=0),
    Parameter("n", "n", "number of samples", at_least=1, whole=True),
    Parameter("p", "p", "number of features", at_least=1, whole=True),
    Parameter("b", "b", "rows in a batch", at_least=1, default=1),
    Parameter("b1", "b_1", "batch size of the first level", at_least=1),
    Parameter("b2", "b_2", "batch size of the second level", at_least=1),
    Parameter("workers", "K", "number of workers that are averaged", at_least=1, whole=True),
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
    Parameter(
        "feature_form",
        "a",
        "quadratic form of the summaries' features along the signal",
        at_least=0,
    ),
    Parameter("mixed_form", "e", "mixed form of their features and noises"),
    Parameter("noise_form", "f", "quadratic form of their noises", at_least=0),
    Parameter("alpha", r"\alpha", "bias after j batches", at_least=0, at_most=1),
    Parameter("j", "j", "number of batches so far", at_least=0, whole=True),
    Parameter("t", "t", "number of batches so far, over p", at_least=0, below=1),
    Parameter("eigenvalue", "s_i", "an eigenvalue of the features' covariance", above=0),
    Parameter("effective_penalty", r"\kappa", "effective penalty", at_least=0),
    Parameter("kept_total", "H", "sum of the eigendirections' kept shares", at_least=0),
    Parameter("freedom_ratio", r"\phi", "sum of squared kept shares, over n/b", above=0, below=1),
    Parameter("missed_mean", "M", "signal-weighted mean of missed shares", at_least=0, at_most=1),
    Parameter(
        "missed_variance", "V", "signal-weighted variance of missed shares", at_least=0, at_most=1
    ),
)
