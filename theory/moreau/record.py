"""A result of the Moreau envelope theory: a record in this paper's parameters."""

from dataclasses import dataclass

from batchrisk.theory.core import record
from batchrisk.theory.core.parameter import Parameter
from batchrisk.theory.moreau.parameters import TABLE


@dataclass(frozen=True, kw_only=True)
class Record(record.Record):
    table: tuple[Parameter, ...] = TABLE
