"""A result of batch minimum-norm regression: a record in this paper's parameters."""

from dataclasses import dataclass

from batchrisk.theory.batch.parameters import TABLE
from batchrisk.theory.core import record
from batchrisk.theory.core.parameter import Parameter


@dataclass(frozen=True, kw_only=True)
class Record(record.Record):
    table: tuple[Parameter, ...] = TABLE


class Risk(Record):
    role = "risk"
