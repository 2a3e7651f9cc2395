"""The modules that hold records."""

from batchrisk.theory.moreau import benign, envelopes, generalisation, losses, sharp, surrogate

MODULES = (losses, envelopes, surrogate, generalisation, benign, sharp)
