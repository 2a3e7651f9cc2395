"""The calculus of composed estimators: one record for what each kind of stage does.

An estimate has an overlap o with the signal and a scatter v, its squared length across the
signal. Its squared norm is o^2 + v, and its risk is (1 - o)^2 + v.
"""
