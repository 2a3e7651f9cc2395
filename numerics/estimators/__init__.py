"""The estimators on real data. They take numbers, and know no risk formula."""
