"""The losses are definitions."""

from batchrisk.derivations.catalogue import is_a
from batchrisk.theory.moreau import losses
from batchrisk.theory.record import Record

is_a("a definition", *(value for value in vars(losses).values() if isinstance(value, Record)))
