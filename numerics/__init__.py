"""Generated code, and the solvers, estimators and simulations around it."""
