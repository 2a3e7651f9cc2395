"""Every figure, with its default parameters."""

from batchrisk._figures import moreau, ours
from batchrisk._figures.recipe import Recipe

RECIPES = {
    "batch-size": Recipe(
        "Risk of BMN against b: the limit, the paper's bound, the finite-size formula, simulation",
        ours.batch_size,
        {"gamma": 1.5, "xi": 0.8, "n": 480, "trials": 200},
    ),
    **moreau.RECIPES,
}
