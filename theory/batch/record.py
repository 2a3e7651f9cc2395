"""A result of batch minimum-norm regression: a record in this paper's parameters."""

from dataclasses import dataclass

from batchrisk.theory.batch.parameters import TABLE
from batchrisk.theory.batch.setting import MODEL
from batchrisk.theory.core import record
from batchrisk.theory.core.parameter import Parameter
from batchrisk.theory.core.setting import Setting


@dataclass(frozen=True, kw_only=True)
class Record(record.Record):
    table: tuple[Parameter, ...] = TABLE
    setting: Setting | None = MODEL


class Risk(Record):
    role = "risk"
