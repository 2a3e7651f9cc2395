"""Every record, by topic and by name. A record is listed by being defined in a topic's module."""

from dataclasses import dataclass
from types import ModuleType

from batchrisk.theory.batch import (
    averaging,
    batch_size,
    bounds,
    correlated,
    exact,
    finite,
    min_norm,
    model,
    ridge,
    summaries,
    variants,
)
from batchrisk.theory.core.record import Record
from batchrisk.theory.core.setting import Setting
from batchrisk.theory.moreau import (
    benign,
    envelopes,
    generalisation,
    losses,
    regularity,
    sharp,
    surrogate,
)


@dataclass(frozen=True)
class Topic:
    name: str
    title: str
    records: tuple[Record, ...]
    module: str
    setting: Setting | None


def records_in(module: ModuleType) -> tuple[Record, ...]:
    return tuple(value for value in vars(module).values() if isinstance(value, Record))


def _topic(module: ModuleType) -> Topic:
    title = str(module.__doc__).splitlines()[0].removesuffix(".")
    name, setting = module.__name__.rpartition(".")[2], getattr(module, "SETTING", None)
    return Topic(name, title, records_in(module), module.__name__, setting)


_BATCH = (
    model,
    summaries,
    bounds,
    exact,
    variants,
    batch_size,
    min_norm,
    averaging,
    ridge,
    finite,
    correlated,
)
_MOREAU = (losses, regularity, envelopes, surrogate, generalisation, benign, sharp)
TOPICS = tuple(map(_topic, (*_BATCH, *_MOREAU)))
RECORDS = {record.name: record for topic in TOPICS for record in topic.records}
TOPIC_OF = {record.name: topic for topic in TOPICS for record in topic.records}


def setting_of(record: Record) -> Setting | None:
    """The record's own setting, unless its topic has one that lies within that."""
    narrower = TOPIC_OF[record.name].setting if record.name in TOPIC_OF else None
    if narrower and record.setting in narrower.outermost_first():
        return narrower
    return record.setting
