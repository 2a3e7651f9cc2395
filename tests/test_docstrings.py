"""Every public function and class is documented in NumPy's style."""

import dataclasses
import inspect
import re
from importlib import import_module

import pytest

MODULES = [import_module(name) for name in ("batchrisk", "batchrisk.moreau")]
PUBLIC = {f"{m.__name__}.{name}": getattr(m, name) for m in MODULES for name in m.__all__}

METHODS = {
    f"{name}.{attribute}": member
    for name, public in PUBLIC.items()
    if inspect.isclass(public)
    for attribute, member in inspect.getmembers(public, inspect.isfunction)
    if not attribute.startswith("_") and member.__module__.startswith("batchrisk")
}


def sections(thing):
    _, *parts = re.split(r"^([A-Z][\w ]+)\n-{3,}$", inspect.getdoc(thing) or "", flags=re.M)
    return dict(zip(parts[::2], parts[1::2], strict=True))


def described(thing, *titles):
    """The names that head the entries of these sections."""
    text = "\n".join(sections(thing).get(title, "") for title in titles)
    heads = (line.partition(" : ")[0] for line in text.splitlines() if not line.startswith(" "))
    return {name for head in heads for name in re.findall(r"\w+", head)}


def arguments(function):
    return {name for name in inspect.signature(function).parameters if name != "self"}


def omissions(thing, needs_example=True):
    if not inspect.getdoc(thing):
        return ["a docstring"]
    if dataclasses.is_dataclass(thing):
        names = {field.name for field in dataclasses.fields(thing)}
    elif inspect.isclass(thing) and issubclass(thing, Exception):
        names = set()
    else:
        names = arguments(thing)
    public = {name for name in names if not name.startswith("_")}
    missing = sorted(public - described(thing, "Parameters", "Other Parameters", "Attributes"))
    if needs_example and not inspect.isclass(thing):
        missing += [] if {"Returns", "Yields"} & set(sections(thing)) else ["Returns"]
        missing += [] if ">>>" in sections(thing).get("Examples", "") else ["an example"]
    return missing


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_function_or_class_describes_everything(name):
    assert omissions(PUBLIC[name]) == []


@pytest.mark.parametrize("name", METHODS)
def test_a_public_method_describes_its_parameters(name):
    assert omissions(METHODS[name], needs_example=False) == []


def test_an_omission_is_noticed():
    def function(gamma, xi):
        """Mentions xi only in passing.

        Parameters
        ----------
        gamma : float
            Unlike xi.
        """

    assert omissions(function) == ["xi", "Returns", "an example"]
