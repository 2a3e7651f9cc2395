"""Monte Carlo of the estimators. It knows no risk formula."""
