"""The model of the Moreau envelope results, as an exported result describes it."""

from batchrisk.theory.core.setting import Setting

MODEL = Setting(
    r"""A loss $f(\hat{y}, y)$ compares a prediction $\hat{y}$ with a label $y$. Its Moreau envelope
    is $f_{\Lambda}(\hat{y}, y) = \inf_u f(u, y) + \Lambda (u - \hat{y})^2$, and the minimising $u$
    is the prox. Zhou et al. (arXiv:2210.12082) call this parameter lambda. For labels of $-1$ and
    $+1$, the margin is $z = y \hat{y}$. Each result says which loss it is about.""",
    (
        ("f", "the loss"),
        ("y", "label"),
        (r"\hat{y}", "prediction"),
        ("u", "another prediction, or another margin"),
        ("z", "margin"),
        (r"\Lambda", "envelope parameter"),
        (r"f_{\Lambda}", "envelope of the loss"),
        (r"\mathrm{prox}", "prox of the loss"),
        (r"z_{\Lambda}", "margin of the prox"),
        (r"u^{\star}", "the least point of the envelope's objective"),
        ("f(u)", "the loss at $u$"),
        ("f_{-}(u)", "the loss on its left piece"),
        ("f_{0}(u)", "the loss on its middle piece"),
        ("f_{+}(u)", "the loss on its right piece"),
        ("M", "Lipschitz constant of the loss"),
        ("H", "Lipschitz constant of the loss's slope"),
    ),
    title="Moreau envelopes",
)

LEARNING = Setting(
    r"""There are n samples, with features $\mathbf{x} \sim \mathcal{N}(0, \Sigma)$ in
    $\mathbb{R}^d$. The label depends on them only through
    $G = W^{\top} \mathbf{x} \in \mathbb{R}^k$, where $W^{\top} \Sigma W = \mathrm{I}$, and through
    independent noise. The residual covariance is $\Sigma - \Sigma W W^{\top} \Sigma$. A prediction
    $\langle w, \mathbf{x} \rangle + b$ equals $\langle a, G \rangle + s Z + b$, with $Z$ standard
    normal and independent of the label; $(G, Z)$ and the label make up the surrogate distribution.
    $L$ is a predictor's population loss, $L_{\Lambda}$ its population envelope, and $\hat{L}$ its
    mean loss on the samples. A bar marks an upper bound that holds with probability $1 - \delta$
    for all predictors at once. For that, the complexity $C$ must bound the residual features'
    part of a prediction, and $\varepsilon$ the share by which a sample mean on the surrogate falls
    short of its expectation, each with probability $1 - \delta/4$.""",
    (
        ("n", "number of samples"),
        ("d", "number of features"),
        ("k", "number of directions that the label depends on"),
        ("G", "the features along those directions"),
        ("Z", "the standardised rest of a prediction"),
        ("a", "coefficients along the label's directions"),
        ("s", "standard deviation of the rest of a prediction"),
        ("L", "population loss"),
        (r"L_{\Lambda}", "population envelope"),
        (r"\hat{L}", "mean loss on the samples"),
        (r"\overline{L}", "upper bound on the population loss"),
        (r"\overline{L}_{\Lambda}", "upper bound on the population envelope"),
        (r"\delta", "probability of failure"),
        ("C", "complexity of a predictor"),
        (r"C_{\delta}", "a complexity that is valid at that probability"),
        (r"\varepsilon", "relative error on the surrogate"),
        (r"\tau", "fourth-moment norm of the loss over its mean"),
    ),
    MODEL,
)

BENIGN = Setting(
    r"""The benign overfitting bounds are for the square and squared hinge losses. They need
    $\Sigma$ to map the span of $W$ into itself, and the reference predictor $w_0$ to lie in that
    span.""",
    within=LEARNING,
)

RIDGE_FIT = Setting(
    r"""The ridge fit has $\Sigma = \mathrm{I}$, minimises $\hat{L} + \lambda \|w\|^2$, and is taken
    as n grows at fixed $\gamma = d/n$.""",
    ((r"\lambda", "ridge penalty"), (r"\gamma", "features per sample, $d/n$")),
    LEARNING,
)
