"""A result of the Moreau envelope theory: a record in this paper's parameters."""

from dataclasses import dataclass

from batchrisk.theory.core import record
from batchrisk.theory.core.parameter import Parameter
from batchrisk.theory.core.setting import Setting
from batchrisk.theory.moreau.parameters import TABLE
from batchrisk.theory.moreau.setting import MODEL


@dataclass(frozen=True, kw_only=True)
class Record(record.Record):
    table: tuple[Parameter, ...] = TABLE
    setting: Setting | None = MODEL
